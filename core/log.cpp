#include <millrace/core/log.hpp>

#include <array>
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
};

Destination& destination() {
  static Destination instance;
  return instance;
}

}  // namespace

void write(Level level, std::string_view message) {
  if (destination().receiver) return destination().receiver(level, message);
  destination().console.log(spdlog_levels[static_cast<std::size_t>(level)], message);
}

void set_level(Level level) { destination().console.set_level(spdlog_levels[static_cast<std::size_t>(level)]); }

Redirect::Redirect(std::function<void(Level, std::string_view)> receiver)
    : previous_(std::exchange(destination().receiver, std::move(receiver))) {}

Redirect::~Redirect() { destination().receiver = std::move(previous_); }

}  // namespace millrace::detail::log
