#include <millrace/app/main.hpp>

#include <cstdio>

#include <fmt/format.h>

#include <millrace/app/command_line.hpp>
#include <millrace/app/commands.hpp>

namespace millrace {
namespace {

int execute(const Program& program, std::span<const char* const> arguments) {
  const std::optional<detail::Settings> settings = detail::read_command_line(program, arguments);
  if (!settings) return 0;
  detail::log::set_level(settings->log_level);
  Topology topology;
  program.build(topology);
  const detail::Plan plan(topology.graph(), settings->plan);

  if (settings->command == detail::Command::run) {
    detail::run(plan, *settings);
  } else if (settings->command == detail::Command::describe) {
    fmt::print("{}", detail::describe(plan, *settings));
  } else if (const int signal = detail::replay(plan, *settings)) {
    return 128 + signal;
  }
  return 0;
}

}  // namespace

int main(const Program& program, int argc, const char* const* argv) {
  try {
    return execute(program, {argv, static_cast<std::size_t>(argc)});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return dynamic_cast<const SetupError*>(&error) != nullptr ? 2 : 1;
  }
}

int main(const Topology& topology, int argc, const char* const* argv) {
  return main({.build = [&](Topology& built) { built = topology; }}, argc, argv);
}

}  // namespace millrace
