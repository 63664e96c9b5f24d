#pragma once

#include <functional>
#include <string_view>

namespace millrace {

enum class LogLevel { debug, info, warning, error };

using Logger = std::function<void(LogLevel, std::string_view message)>;

/// Sends the process's log to `logger` in place of standard error, or with an empty one back there. `--log-level` still
/// applies. The logger is called from any thread, from several at once, and must not throw. Safe from any thread, but a
/// call of the last logger may still be under way when this returns.
void set_logger(Logger logger);

}  // namespace millrace
