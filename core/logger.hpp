#pragma once

#include <functional>
#include <string_view>

namespace millrace {

enum class LogLevel { debug, info, warning, error };

using Logger = std::function<void(LogLevel, std::string_view message)>;

/// Sends the log of the process to `logger` in place of standard error. Pass an empty function to go back to standard
/// error. `--log-level` still applies.
///
/// The logger must not throw, and may be called from several threads at once. Any thread may call `set_logger`, but a
/// call of the previous logger may still be running when it returns.
void set_logger(Logger logger);

}  // namespace millrace
