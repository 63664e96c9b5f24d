#pragma once

#include <cstdio>
#include <functional>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <millrace/millrace.hpp>

/// The `main` of a program that has no topology. It reports errors and returns exit statuses as `millrace::main` does.
/// `run` must add the program's flags, parse them, and do the work.
inline int tool_main(const char* name, const char* about, const std::function<void(CLI::App&)>& run) try {
  CLI::App app(about, name);
  app.option_defaults()->always_capture_default();
  app.set_version_flag("--version", fmt::format("{} (millrace {})", name, millrace::library_version));
  try {
    run(app);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return dynamic_cast<const millrace::SetupError*>(&error) != nullptr ? 2 : 1;
}
