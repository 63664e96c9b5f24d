#include <millrace/app/properties.hpp>

#include <fmt/format.h>

#include <millrace/core/error.hpp>

namespace millrace::detail {

Properties parse_properties(std::string_view flag, std::span<const std::string> words) {
  Properties properties;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos) throw SetupError(fmt::format("{} takes KEY=VALUE", flag));
    properties[word.substr(0, equals)] = word.substr(equals + 1);
  }
  return properties;
}

}  // namespace millrace::detail
