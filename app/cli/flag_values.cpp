#include <millrace/app/cli/flag_values.hpp>

#include <array>
#include <cerrno>
#include <chrono>
#include <cinttypes>
#include <cstring>
#include <fstream>

#include <fmt/format.h>

#include <millrace/codec/text/rfc3339.hpp>
#include <millrace/codec/text/text.hpp>

namespace millrace::detail {

namespace {

std::optional<Timestamp> timestamp_in(std::string_view text) {
  for (const char* time_of_day : {"", "T00:00:00", ":00"}) {
    const std::optional<Timestamp> stamp = parse_rfc3339(std::string(text) + time_of_day);
    if (stamp && within_limit(stamp->time)) return stamp;
  }
  return std::nullopt;
}

const std::chrono::time_zone& zone_named(std::string_view name) {
  try {
    return *std::chrono::locate_zone(name);
  } catch (const std::runtime_error&) {
    throw SetupError(
        fmt::format("--time-zone {} is not a known zone; give an IANA name such as Europe/London", excerpt(name)));
  }
}

// Converts a local time to UTC. A time of day that the clocks skip or repeat is refused. A plain date means the first
// instant of that day, even where the clocks skip or repeat midnight.
Time instant_of_local(Time local, std::string_view text, const std::chrono::time_zone& zone) {
  using std::chrono::local_info;
  const local_info info = zone.get_info(std::chrono::local_time<Duration>(local.time_since_epoch()));
  const bool skipped = info.result == local_info::nonexistent;
  if (info.result != local_info::unique && text.find(':') != std::string_view::npos) {
    throw SetupError(fmt::format("the clocks in {} {} '{}'; write it with its seconds and its offset from UTC",
                                 zone.name(), skipped ? "skip" : "repeat", text));
  }
  return skipped ? Time(info.first.end) : local - info.first.offset;
}

}  // namespace

Time parse_moment(std::string_view text, Time now, std::string_view zone) {
  std::optional<Timestamp> stamp;
  try {
    stamp = timestamp_in(text);
    if (!stamp) return now - parse_duration(text);
  } catch (const Error&) {
    throw SetupError(fmt::format(
        "'{}' is not a time; write 2026-04-10T14:00:00Z, a date such as 2026-04-10, or an age such as 14d", text));
  }
  if (stamp->has_zone || zone.empty() || zone == "UTC") return stamp->time;
  return instant_of_local(stamp->time, text, zone_named(zone));
}

StartFrom parse_start(std::string_view text, Time now, std::string_view zone) {
  constexpr std::string_view group = "group:";
  if (text == "earliest") return {StartFrom::Kind::earliest};
  if (text == "latest") return {StartFrom::Kind::latest};
  if (text.starts_with(group) && text != group) {
    return {.kind = StartFrom::Kind::group, .group = std::string(text.substr(group.size()))};
  }
  try {
    return {StartFrom::Kind::time, parse_moment(text, now, zone)};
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
  throw SetupError(fmt::format(
      "'{}' is not BACKWARD, FORWARD, FULL or NONE; for a transitive check, pass --against once for each older file",
      text));
}

RecordPlace parse_record_place(const std::string& text) {
  std::array<char, 256> topic{};
  RecordPlace place;
  std::int64_t item = 0;
  std::size_t end = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the widths rule out an overflow.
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
