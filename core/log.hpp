#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include <millrace/core/logger.hpp>

/// The process's log, on standard error. Safe from any thread.
namespace millrace::detail::log {

using Level = LogLevel;

void write(Level level, std::string_view message);
inline void debug(std::string_view message) { write(Level::debug, message); }
inline void info(std::string_view message) { write(Level::info, message); }
inline void warning(std::string_view message) { write(Level::warning, message); }
inline void error(std::string_view message) { write(Level::error, message); }

/// For the whole lines that end a command, which are plain on standard error, whatever the level, unless the log has a
/// format.
void tell(std::string_view lines, Level level = Level::info);

void set_level(Level level);

/// Has each line on standard error made by `line`, in place of the time, the level and the message. Null undoes that.
void set_format(std::string (*line)(Level, std::string_view));

/// Sends the log to `receiver` instead, for as long as this object lives. Make and destroy it while nothing logs.
class Redirect {
 public:
  explicit Redirect(std::function<void(Level, std::string_view)> receiver);
  Redirect(const Redirect&) = delete;
  Redirect& operator=(const Redirect&) = delete;
  ~Redirect();

 private:
  std::function<void(Level, std::string_view)> previous_;
};

/// Keeps a fault that repeats from flooding the log: true for its first ten times, then the 100th, the 1,000th, ...
[[nodiscard]] constexpr bool worth_repeating(std::uint64_t occurrence) {
  if (occurrence <= 10) return true;
  while (occurrence % 10 == 0) occurrence /= 10;
  return occurrence == 1;
}

}  // namespace millrace::detail::log
