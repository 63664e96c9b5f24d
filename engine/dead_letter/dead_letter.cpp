#include <millrace/engine/dead_letter/dead_letter.hpp>

#include <millrace/codec/json/json_reader.hpp>
#include <millrace/codec/json/json_writer.hpp>
#include <millrace/codec/json/opaque.hpp>
#include <millrace/engine/io/topics.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>

namespace millrace::detail {
namespace {

Json text_or_null(std::optional<std::string_view> bytes) { return bytes ? text_value(*bytes) : Json(); }

}  // namespace

std::vector<DeadLetter::Header> dead_letter_headers(const Headers& headers) {
  std::vector<DeadLetter::Header> copies;
  for (const Header& header : headers) copies.push_back({text_value(header.name), text_or_null(header.value)});
  return copies;
}

DeadLetter::Contents contents_of(const RawRecord& raw) {
  return {text_or_null(raw.key), dead_letter_headers(raw.headers), text_or_null(raw.value), raw.timestamp};
}

std::string to_json(const DeadLetter& dead_letter) {
  std::string json;
  append_json(type_of<DeadLetter>(), &dead_letter, json);
  return json;
}

std::optional<DeadLetter> read_dead_letter(std::string_view json, const std::string& app_id) {
  try {
    const Json whole = Json::parse(json);
    if (whole["consumer"].as_string() != app_id) return std::nullopt;
    check_format(static_cast<std::uint8_t>(whole["format"].as_integer()), dead_letter_format, "a dead letter");
    DeadLetter dead_letter;
    read_json(type_of<DeadLetter>(), json, rules_or_default(nullptr), &dead_letter);
    return dead_letter;
  } catch (const BadRecord&) {
    return std::nullopt;
  }
}

}  // namespace millrace::detail
