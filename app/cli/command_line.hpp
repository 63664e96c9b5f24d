#pragma once

#include <optional>
#include <span>

#include <millrace/app/cli/main.hpp>
#include <millrace/app/cli/settings.hpp>

namespace millrace::detail {

/// Reads the arguments, `MILLRACE_*` variables and any `--config` file, and fills in the program's own flags. Returns
/// nothing if it has printed help instead. Throws `SetupError`.
[[nodiscard]] std::optional<Settings> read_command_line(const Program& program, std::span<const char* const> arguments);

/// Gives the process's log the level and the format that the settings name.
void apply_log_settings(const Settings& settings);

}  // namespace millrace::detail
