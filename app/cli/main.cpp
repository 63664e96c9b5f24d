#include <millrace/app/cli/main.hpp>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <fmt/format.h>

#include <millrace/app/cli/command_line.hpp>
#include <millrace/app/cli/log_settings.hpp>
#include <millrace/app/cluster/planning.hpp>
#include <millrace/app/commands/commands.hpp>
#include <millrace/app/worker/crash_handler.hpp>
#include <millrace/core/open_files.hpp>
#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/operators/async/call_executor.hpp>

namespace millrace {
namespace {

int dispatch(const detail::Plan& plan, const detail::Settings& settings, const Metrics& metrics) {
  using detail::Command;
  switch (settings.command) {
    case Command::run:
      detail::run(plan, settings, metrics);
      break;
    case Command::replay:
      if (const int signal = detail::replay(plan, settings)) return 128 + signal;
      break;
    case Command::bench:
      if (const int signal = detail::bench(plan, settings)) return 128 + signal;
      break;
    case Command::describe:
      fmt::print("{}", detail::describe(plan, settings));
      break;
    case Command::check:
      detail::check(plan, settings);
      break;
    case Command::schemas:
      detail::schemas(plan, settings);
      break;
    case Command::skip:
      detail::skip(plan, settings);
      break;
    case Command::dead_letters:
      detail::dead_letters(plan, settings);
      break;
    case Command::reset:
      detail::reset(plan, settings);
      break;
    case Command::export_state:
      detail::export_state(plan, settings);
      break;
    case Command::import_state:
      detail::import_state(plan, settings);
      break;
  }
  return 0;
}

// Call from a `catch` block. Adds the `skip` command that would let a live application go on.
[[noreturn]] void rethrow_with_skip(const std::string& invocation) {
  const auto advise = [&](const Error& error, const std::string& flags) {
    return Error(fmt::format("{}\n{}\n  {} skip {}", error.what(), detail::skip_advice, invocation, flags));
  };
  try {
    throw;
  } catch (const detail::RecordFailed& failed) {
    const auto& [topic, partition, offset, item] = failed.place;
    throw advise(failed,
                 fmt::format("--record {}:{}:{}{}", topic, partition, offset, item ? fmt::format(":{}", *item) : ""));
  } catch (const detail::OffsetsLost& lost) {
    throw advise(lost, "--lost");
  }
}

int execute(const Program& program, std::span<const char* const> arguments) {
  const std::optional<detail::Settings> settings = detail::read_command_line(program, arguments);
  if (!settings) return 0;
  detail::apply_log_settings(*settings);
  detail::raise_open_file_limit();
  Topology topology;
  program.build(topology);
  const detail::Plan plan = detail::make_plan(topology.graph(), *settings);
  try {
    return dispatch(plan, *settings, topology.metrics());
  } catch (...) {
    if (settings->command != detail::Command::run && settings->command != detail::Command::check) throw;
    rethrow_with_skip(settings->invocation);
  }
}

int status_of(const Program& program, int argc, const char* const* argv) {
  try {
    const int status = execute(program, {argv, static_cast<std::size_t>(argc)});
    if (std::fflush(stdout) != 0) throw Error(fmt::format("cannot write standard output: {}", std::strerror(errno)));
    return status;
  } catch (const std::exception& error) {
    std::string message = error.what();
    const std::string advice = detail::open_file_advice(message);
    if (message.find(advice) == std::string::npos) message += ". " + advice;
    detail::log::tell(message + '\n', LogLevel::error);
    return dynamic_cast<const SetupError*>(&error) != nullptr ? 2 : 1;
  }
}

}  // namespace

// A call that still runs may use the caller's variables, so it must not see them destroyed.
int main(const Program& program, int argc, const char* const* argv) {
  const int status = status_of(program, argc, argv);
  if (detail::CallExecutor::running_jobs == 0) return status;
  std::fflush(nullptr);
  std::_Exit(status);
}

int main(const Topology& topology, int argc, const char* const* argv) {
  return main({.build = [&](Topology& built) { built = topology; }}, argc, argv);
}

}  // namespace millrace
