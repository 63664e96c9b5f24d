#pragma once

#include <optional>
#include <span>

#include <millrace/app/cli/main.hpp>
#include <millrace/app/cli/settings.hpp>

namespace millrace::detail {

/// Reads the settings from the arguments, the `MILLRACE_*` variables and any `--config` file, and stores the values of
/// the program's own flags. Returns nothing if it has printed the help or the version instead. Throws `SetupError`.
[[nodiscard]] std::optional<Settings> read_command_line(const Program& program, std::span<const char* const> arguments);

/// Applies `--log-level` and `--log-format` to the log of the whole process.
void apply_log_settings(const Settings& settings);

}  // namespace millrace::detail
