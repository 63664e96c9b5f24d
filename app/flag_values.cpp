#include <millrace/app/flag_values.hpp>

#include <array>
#include <cerrno>
#include <cinttypes>
#include <cstring>
#include <fstream>

#include <fmt/format.h>

#include <millrace/codec/rfc3339.hpp>
#include <millrace/codec/text.hpp>

namespace millrace::detail {

Time parse_moment(std::string_view text, Time now) {
  try {
    for (const char* time_of_day : {"", "T00:00:00", ":00"}) {
      const std::optional<Timestamp> stamp = parse_rfc3339(std::string(text) + time_of_day);
      if (stamp && within_limit(stamp->time)) return stamp->time;
    }
    return now - parse_duration(text);
  } catch (const Error&) {
    throw SetupError(fmt::format(
        "'{}' is not a time; write 2026-04-10T14:00:00Z, a date such as 2026-04-10, or an age such as 14d", text));
  }
}

StartFrom parse_start(std::string_view text, Time now) {
  constexpr std::string_view group = "group:";
  if (text == "earliest") return {StartFrom::Kind::earliest};
  if (text == "latest") return {StartFrom::Kind::latest};
  if (text.starts_with(group) && text != group) {
    return {.kind = StartFrom::Kind::group, .group = std::string(text.substr(group.size()))};
  }
  try {
    return {StartFrom::Kind::time, parse_moment(text, now)};
  } catch (const SetupError& error) {
    throw SetupError(fmt::format("{}; or earliest, latest or group:NAME", error.what()));
  }
}

EffectsFrom parse_effects_from(std::string_view text) {
  constexpr std::string_view app = "app:";
  if (text == "beginning") return {EffectsFrom::Kind::beginning};
  if (text == "now") return {EffectsFrom::Kind::now};
  if (text.starts_with(app) && text != app) return {EffectsFrom::Kind::app, std::string(text.substr(app.size()))};
  throw SetupError(fmt::format("'{}' is none of beginning, now and app:OLD, where OLD is an --app-id", text));
}

Compatibility parse_compatibility(std::string_view text) {
  for (int level = 0; const char* name : {"BACKWARD", "FORWARD", "FULL", "NONE"}) {
    if (loosely_equal(text, name)) return static_cast<Compatibility>(level);
    ++level;
  }
  throw SetupError(
      fmt::format("'{}' is not BACKWARD, FORWARD, FULL or NONE; for a transitive one, give each older file", text));
}

RecordPlace parse_record_place(const std::string& text) {
  std::array<char, 256> topic{};
  RecordPlace place;
  std::int64_t item = 0;
  std::size_t end = 0;
  const int fields = std::sscanf(text.c_str(), "%255[^:]:%9" SCNd32 ":%18" SCNd64 "%zn:%18" SCNd64 "%zn", topic.data(),
                                 &place.partition, &place.offset, &end, &item, &end);
  if (fields < 3 || end != text.size() || place.partition < 0 || place.offset < 0 || item < 0) {
    throw SetupError(fmt::format("'{}' is not TOPIC:PARTITION:OFFSET, such as orders:2:17", text));
  }
  place.topic = topic.data();
  if (fields == 4) place.item = item;
  return place;
}

std::string read_secret(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw SetupError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  std::string secret;
  std::getline(file, secret, '\0');
  secret.erase(secret.find_last_not_of("\r\n") + 1);
  if (secret.empty()) throw SetupError(fmt::format("{} is empty", path));
  return secret;
}

}  // namespace millrace::detail
