#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include <millrace/core/logger.hpp>

/// The log of the process, which goes to standard error by default. It can be written from any thread.
namespace millrace::detail::log {

using Level = LogLevel;

void write(Level level, std::string_view message);
inline void debug(std::string_view message) { write(Level::debug, message); }
inline void info(std::string_view message) { write(Level::info, message); }
inline void warning(std::string_view message) { write(Level::warning, message); }
inline void error(std::string_view message) { write(Level::error, message); }

/// Prints the final output of a command, such as its summary, to standard error. The log level does not filter it.
/// `lines` must end with a line break. They are printed without a time or a level, unless `set_format` has been called.
void tell(std::string_view lines, Level level = Level::info);

void set_level(Level level);

/// Makes `line` build each line of the log, in place of the usual time, level and message. Pass null to restore the
/// usual format.
void set_format(std::string (*line)(Level, std::string_view));

/// Sends the log to `receiver` for as long as this object lives. No thread may log while it is created or destroyed.
class Redirect {
 public:
  explicit Redirect(std::function<void(Level, std::string_view)> receiver);
  Redirect(const Redirect&) = delete;
  Redirect& operator=(const Redirect&) = delete;
  ~Redirect();

 private:
  std::function<void(Level, std::string_view)> previous_;
};

/// Keeps a repeated error from flooding the log. Returns true for the first ten occurrences, and then for the 100th,
/// the 1,000th, and so on.
[[nodiscard]] constexpr bool worth_repeating(std::uint64_t occurrence) {
  if (occurrence <= 10) return true;
  while (occurrence % 10 == 0) occurrence /= 10;
  return occurrence == 1;
}

}  // namespace millrace::detail::log
