#include <millrace/app/cli/log_settings.hpp>

#include <array>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/engine/io/clock.hpp>

namespace millrace::detail {
namespace {

std::string json_log_line(log::Level level, std::string_view message) {
  constexpr std::array levels{"debug", "info", "warning", "error"};
  return Json::object({{"time", to_string(SystemClock().now())},
                       {"level", levels[static_cast<std::size_t>(level)]},
                       {"message", message}})
      .dump();
}

}  // namespace

void apply_log_settings(const Settings& settings) {
  log::set_level(settings.log_level);
  log::set_format(settings.log_format == LogFormat::json ? json_log_line : nullptr);
}

}  // namespace millrace::detail
