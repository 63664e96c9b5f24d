#pragma once

#include <millrace/app/cli/settings.hpp>

namespace millrace::detail {

/// Gives the process's log the level and the format that the settings name.
void apply_log_settings(const Settings& settings);

}  // namespace millrace::detail
