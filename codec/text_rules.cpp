#include <millrace/codec/text_rules.hpp>

#include <algorithm>
#include <array>
#include <atomic>

#include <fmt/format.h>

#include <millrace/codec/decimal.hpp>
#include <millrace/codec/faults.hpp>
#include <millrace/codec/rfc3339.hpp>
#include <millrace/codec/text.hpp>
#include <millrace/codec/time_pattern.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/log.hpp>

namespace millrace {
namespace {

using detail::Decimal;
using detail::excerpt;
using detail::Timestamp;

struct EpochUnit {
  std::string_view name;
  /// The power of ten that makes milliseconds of it.
  int shift;
};
constexpr std::array<EpochUnit, 4> epoch_units{
    {{"epoch-seconds", 3}, {"epoch-millis", 0}, {"epoch-micros", -3}, {"epoch-nanos", -6}}};

/// Whether the text ends as `append_time`'s does.
bool is_own_output(std::string_view text) {
  return text.size() >= 24 && text.back() == 'Z' && text[text.size() - 5] == '.' && text[text.size() - 14] == 'T';
}

}  // namespace

class TextRules::TimeReader {
 public:
  explicit TimeReader(const TextOptions& options) {
    const auto* const unit = std::ranges::find(epoch_units, options.time_format, &EpochUnit::name);
    if (unit != epoch_units.end()) {
      unit_ = &*unit;
    } else if (options.time_format.empty() || options.time_format.find('%') != std::string::npos) {
      pattern_ = options.time_format;
    } else {
      throw SetupError(
          fmt::format("--time-format {} has no % in it; give a pattern such as '%d/%m/%Y %H:%M:%S', or epoch-seconds, "
                      "epoch-millis, epoch-micros or epoch-nanos",
                      excerpt(options.time_format)));
    }
    if (pattern_.find("%p") != std::string::npos && pattern_.find("%I") == std::string::npos) {
      throw SetupError("--time-format has %p, which counts only with %I for the hour");
    }
    if (options.time_zone.empty() || options.time_zone == "UTC") return;
    try {
      zone_ = std::chrono::locate_zone(options.time_zone);
    } catch (const std::runtime_error&) {
      throw SetupError(fmt::format("--time-zone {} is not a known zone; give an IANA name such as Europe/London",
                                   excerpt(options.time_zone)));
    }
  }

  [[nodiscard]] Time read(std::string_view text) const {
    std::optional<Timestamp> stamp;
    // A pattern goes first, as it may give the shape of RFC 3339 another meaning.
    if (!pattern_.empty() && !is_own_output(text)) stamp = read_pattern(text);
    if (stamp && detail::in_first_century(stamp->time)) {
      throw BadRecord(
          fmt::format("{} would be in the first century; in --time-format, a year of two digits is %y", excerpt(text)));
    }
    if (!stamp) stamp = detail::parse_rfc3339(text);
    if (!stamp) return read_epoch(text);
    if (!detail::within_limit(stamp->time)) beyond_limit(text, "");
    return stamp->has_zone || zone_ == nullptr ? stamp->time : from_local(stamp->time, text);
  }

 private:
  [[noreturn]] static void beyond_limit(std::string_view text, std::string_view advice) {
    throw BadRecord(fmt::format("the time {} is beyond the limit of 2^60 ms from 1970{}", excerpt(text), advice));
  }

  [[nodiscard]] Time read_epoch(std::string_view text) const {
    if (!pattern_.empty()) {
      throw BadRecord(fmt::format("{} is not a time in the --time-format '{}'; try {}", excerpt(text), pattern_,
                                  detail::suggest_format(text)));
    }
    const std::optional<Decimal> number = Decimal::parse(text);
    if (!number) {
      throw BadRecord(fmt::format(
          "expected a time, as RFC 3339 (2026-04-10T14:23:11Z) or {}, found {}; for another layout pass {}",
          unit_ == nullptr ? "epoch milliseconds" : unit_->name, excerpt(text), detail::suggest_format(text)));
    }
    const auto millis = number->floor(unit_ == nullptr ? 0 : unit_->shift);
    if (!millis || millis->value > detail::time_limit.count() || millis->value < -detail::time_limit.count()) {
      beyond_limit(text, unit_ == nullptr ? "; if it is in nanoseconds, pass --time-format epoch-nanos" : "");
    }
    const Time time = detail::time_at(static_cast<std::int64_t>(millis->value));
    if (unit_ == nullptr && !warned_ && detail::unlikely_as_millis(text, time) && !warned_.exchange(true)) {
      detail::log::warning(
          fmt::format("the time {} was read as epoch milliseconds, which makes it {}; it looks like {}", text,
                      to_string(time), detail::likelier_reading(text, time)));
    }
    return time;
  }

  [[nodiscard]] std::optional<Timestamp> read_pattern(std::string_view text) const {
    const std::optional<detail::PatternTime> read = detail::read_by_pattern(text, pattern_);
    if (!read) return std::nullopt;
    if (read->offset) return Timestamp{.time = read->local - *read->offset, .has_zone = true};
    if (read->zone.empty()) return Timestamp{.time = read->local, .has_zone = false};
    return Timestamp{.time = read->local - offset_of(read->zone, read->local), .has_zone = true};
  }

  [[nodiscard]] std::chrono::local_info info_at(Time local) const {
    return zone_->get_info(
        std::chrono::local_seconds(std::chrono::floor<std::chrono::seconds>(local).time_since_epoch()));
  }

  /// An abbreviation such as CST stands for several offsets, so it counts only within the zone that was given.
  [[nodiscard]] std::chrono::seconds offset_of(const std::string& abbreviation, Time local) const {
    if (abbreviation == "UTC" || abbreviation == "GMT" || abbreviation == "Z") return {};
    if (zone_ != nullptr) {
      const std::chrono::local_info info = info_at(local);
      if (info.first.abbrev == abbreviation) return info.first.offset;
      if (info.second.abbrev == abbreviation) return info.second.offset;
    }
    throw BadRecord(fmt::format("the zone {} is ambiguous; pass a --time-zone that goes by that name on that date",
                                excerpt(abbreviation)));
  }

  [[nodiscard]] Time from_local(Time local, std::string_view text) const {
    const std::chrono::local_info info = info_at(local);
    if (info.result == std::chrono::local_info::unique) return local - info.first.offset;
    throw BadRecord(fmt::format("the local time {} {} in {}, as the clocks went {}; write it with its offset from UTC",
                                excerpt(text),
                                info.result == std::chrono::local_info::ambiguous ? "is ambiguous" : "does not exist",
                                zone_->name(), info.result == std::chrono::local_info::ambiguous ? "back" : "forward"));
  }

  std::string pattern_;
  const EpochUnit* unit_ = nullptr;
  const std::chrono::time_zone* zone_ = nullptr;
  mutable std::atomic<bool> warned_ = false;
};

TextRules::TextRules() : TextRules(TextOptions{}) {}

TextRules::TextRules(TextOptions options)
    : options_(std::move(options)), times_(std::make_shared<TimeReader>(options_)) {}

Time TextRules::time(std::string_view text) const {
  text = detail::trimmed(text);
  if (text.empty()) throw BadRecord("expected a time, but it is empty");
  return times_->read(text);
}

Time TextRules::time(const Json& value) const {
  if (!value.is_string() && !value.is_number()) detail::throw_mismatch("a time", value);
  return time(value.scalar_text());
}

std::optional<Number> TextRules::number(const Json& value) const {
  if (!value.is_string() && !value.is_number() && !value.is_null()) detail::throw_mismatch("a number", value);
  if (detail::trimmed(value.scalar_text()).empty()) return std::nullopt;
  const Decimal number = Decimal::read(value.scalar_text(), value.is_string() && options_.decimal_comma);
  if (!number.is_plain_integer()) return number.to_real<double>();
  const auto whole = number.floor();
  if (!whole || whole->value != static_cast<std::int64_t>(whole->value)) {
    throw BadRecord(fmt::format("the integer {} does not fit in 64 bits; write it with a fraction to have it rounded",
                                excerpt(number.text())));
  }
  return static_cast<std::int64_t>(whole->value);
}

const TextRules& detail::rules_or_default(const TextRules* rules) {
  if (rules != nullptr) return *rules;
  static const TextRules defaults;
  return defaults;
}

}  // namespace millrace
