#include <millrace/core/log.hpp>

#include <array>
#include <atomic>
#include <cstdio>
#include <memory>
#include <mutex>
#include <utility>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

namespace millrace::detail::log {
namespace {

constexpr std::array spdlog_levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};

struct Destination {
  Destination() { console.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v", spdlog::pattern_time_type::utc); }

  spdlog::logger console{"millrace", std::make_shared<spdlog::sinks::stderr_color_sink_mt>()};
  std::function<void(Level, std::string_view)> receiver;
  std::atomic<std::string (*)(Level, std::string_view)> format = nullptr;
  /// Protects `logger`, which the user has set.
  std::mutex mutex;
  std::shared_ptr<const Logger> logger;
};

Destination& destination() {
  static Destination instance;
  return instance;
}

}  // namespace

void write(Level level, std::string_view message) {
  Destination& to = destination();
  if (to.receiver) return to.receiver(level, message);
  const spdlog::level::level_enum severity = spdlog_levels[static_cast<std::size_t>(level)];
  if (!to.console.should_log(severity)) return;
  std::unique_lock lock(to.mutex);
  const std::shared_ptr<const Logger> logger = to.logger;
  lock.unlock();
  if (logger) return (*logger)(level, message);
  if (const auto format = to.format.load()) return void(std::fputs((format(level, message) + '\n').c_str(), stderr));
  to.console.log(severity, message);
}

void tell(std::string_view lines, Level level) {
  const auto format = destination().format.load();
  const std::string text = format != nullptr ? format(level, lines.substr(0, lines.size() - 1)) + '\n'
                                             : std::string(level == Level::error ? "error: " : "").append(lines);
  std::fputs(text.c_str(), stderr);
}

void set_level(Level level) { destination().console.set_level(spdlog_levels[static_cast<std::size_t>(level)]); }

void set_format(std::string (*line)(Level, std::string_view)) { destination().format = line; }

Redirect::Redirect(std::function<void(Level, std::string_view)> receiver)
    : previous_(std::exchange(destination().receiver, std::move(receiver))) {}

Redirect::~Redirect() { destination().receiver = std::move(previous_); }

}  // namespace millrace::detail::log

void millrace::set_logger(Logger logger) {
  detail::log::Destination& to = detail::log::destination();
  auto shared = logger ? std::make_shared<const Logger>(std::move(logger)) : nullptr;
  const std::scoped_lock lock(to.mutex);
  to.logger.swap(shared);
}
