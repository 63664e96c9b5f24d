#include <millrace/app/cli/main.hpp>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <map>

#include <fmt/format.h>

#include <millrace/app/cli/command_line.hpp>
#include <millrace/app/cluster/planning.hpp>
#include <millrace/app/commands/commands.hpp>
#include <millrace/app/erasure/connection.hpp>
#include <millrace/app/worker/crash_handler.hpp>
#include <millrace/core/open_files.hpp>
#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/operators/async/call_executor.hpp>

namespace millrace {
namespace {

// Runs the command, and returns the exit status.
int dispatch(const detail::Plan& plan, const detail::Settings& settings, const Topology& topology) {
  using detail::Command;
  int signal = 0;
  const std::map<Command, std::function<void()>> actions{
      {Command::run, [&] { detail::run(topology.graph(), plan, settings, topology.metrics()); }},
      {Command::replay, [&] { signal = detail::replay(plan, settings); }},
      {Command::bench, [&] { signal = detail::bench(plan, settings); }},
      {Command::describe, [&] { fmt::print("{}", detail::describe(plan, settings)); }},
      {Command::check, [&] { detail::check(plan, settings); }},
      {Command::schemas, [&] { detail::schemas(plan, settings); }},
      {Command::skip, [&] { detail::skip(plan, settings); }},
      {Command::dead_letters, [&] { detail::dead_letters(plan, settings); }},
      {Command::reset, [&] { detail::reset(plan, settings); }},
      {Command::reprocess, [&] { signal = detail::reprocess(topology.graph(), plan, settings); }},
      {Command::export_state, [&] { detail::export_state(plan, settings); }},
      {Command::import_state, [&] { detail::import_state(plan, settings); }}};
  actions.at(settings.command)();
  return signal == 0 ? 0 : 128 + signal;
}

// Call this from a `catch` block. If the `skip` command would let the application continue, it is added to the error.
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
  if (settings->command == detail::Command::forget) {
    detail::forget(*settings);
    return 0;
  }
  detail::raise_open_file_limit();
  Topology topology;
  program.build(topology);
  const detail::Plan plan = detail::make_plan(topology.graph(), *settings);
  detail::connect_keys(plan, *settings);
  try {
    return dispatch(plan, *settings, topology);
  } catch (...) {
    if (settings->command != detail::Command::run && settings->command != detail::Command::check) throw;
    rethrow_with_skip(settings->invocation);
  }
}

// Most programs build their topology before they call `main`, where nothing catches a `SetupError`. This reports such
// an error as `main` would. It is a global because it must be in place before the program's own code runs.
const std::terminate_handler earlier_terminate_handler = std::set_terminate([] {
  try {
    if (const std::exception_ptr uncaught = std::current_exception()) std::rethrow_exception(uncaught);
  } catch (const SetupError& error) {
    detail::log::tell(std::string(error.what()) + '\n', LogLevel::error);
    std::fflush(nullptr);
    std::_Exit(2);
  } catch (...) {
    earlier_terminate_handler();
  }
  earlier_terminate_handler();
});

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

// An effect or a lookup may still be running on a background thread, and may use variables of the program's `main`. In
// that case the process exits here, because returning would destroy those variables.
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
