#include <millrace/engine/source/key_wrapping.hpp>

#include <utility>

#include <fmt/format.h>

namespace millrace::detail {
namespace {

constexpr Wrappings json_quotes = 2;
constexpr Wrappings registry_header = 4;
constexpr Wrappings json_object = 8;

// Returns a description of the keys, and the codec that reads them.
std::pair<const char*, const char*> describe_wrapping(Wrappings wrappings) {
  if ((wrappings & json_quotes) != 0) return {"are JSON strings, with their quotes", "millrace::json<std::string>()"};
  if ((wrappings & registry_header) != 0) {
    return {"start with a schema registry's five-byte header",
            "the codec of their format, such as millrace::avro<std::string>() or millrace::json_schema<std::string>()"};
  }
  return {"are JSON objects, as Kafka Connect and Debezium write them", "millrace::change_key_codec<std::string>()"};
}

}  // namespace

Wrappings wrapping_of(std::string_view key) {
  if (key.size() >= 2 && key.front() == '"' && key.back() == '"') return json_quotes;
  if (key.size() > 5 && key.front() == '\0') return registry_header;
  const bool is_object = key.starts_with('{') && key.ends_with('}') && key.find("\":") != std::string_view::npos;
  return is_object ? json_object : no_wrapping;
}

std::string explain_wrapping(const std::string& topic, Wrappings wrappings) {
  const auto [what, codec] = describe_wrapping(wrappings);
  return fmt::format(
      "the keys of topic '{}' {}, and those that they are to meet are not. Set that source's .key_codec to {}. If the "
      "application has state, its keys are wrong too, so then reset it. If the keys are meant as they are, set "
      ".key_codec to millrace::default_codec<std::string>()",
      topic, what, codec);
}

}  // namespace millrace::detail
