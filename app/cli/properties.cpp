#include <millrace/app/cli/properties.hpp>

#include <fmt/format.h>

#include <millrace/app/cli/flag_values.hpp>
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

Properties kafka_properties(std::span<const std::string> given, std::span<const std::string> in_files) {
  Properties properties = parse_properties("-X", given);
  for (const auto& [name, path] : parse_properties("--kafka-file", in_files)) properties[name] = read_secret(path);
  return properties;
}

}  // namespace millrace::detail
