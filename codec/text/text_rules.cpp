#include <millrace/codec/text/text_rules.hpp>

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/text/decimal.hpp>
#include <millrace/codec/text/epoch_number.hpp>
#include <millrace/codec/text/rfc3339.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/codec/text/time_pattern.hpp>
#include <millrace/codec/text/time_spellings.hpp>
#include <millrace/core/error.hpp>

namespace millrace {
namespace {

using detail::Decimal;
using detail::excerpt;
using detail::Timestamp;

struct EpochUnit {
  std::string_view name;
  /// The power of ten that converts this unit to milliseconds.
  int shift;
};
constexpr std::array<EpochUnit, 4> epoch_units{
    {{"epoch-seconds", 3}, {"epoch-millis", 0}, {"epoch-micros", -3}, {"epoch-nanos", -6}}};

/// Returns true if the text ends like a time that the library has written with this many decimals.
bool ends_as_written(std::string_view text, std::size_t decimals) {
  return text.size() >= 21 + decimals && text.back() == 'Z' && text[text.size() - 2 - decimals] == '.' &&
         text[text.size() - 11 - decimals] == 'T';
}

bool is_own_output(std::string_view text, bool is_fine) {
  return ends_as_written(text, 3) || (is_fine && (ends_as_written(text, 6) || ends_as_written(text, 9)));
}

}  // namespace

class TextRules::TimeReader {
 public:
  explicit TimeReader(const TextOptions& options) : choice_(options.ambiguous_time) {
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
    pattern_is_date_ = !detail::has_time_of_day(pattern_);
    if (options.time_zone.empty() || options.time_zone == "UTC") return;
    try {
      zone_ = std::chrono::locate_zone(options.time_zone);
    } catch (const std::runtime_error&) {
      throw SetupError(fmt::format("--time-zone {} is not a known zone; give an IANA name such as Europe/London",
                                   excerpt(options.time_zone)));
    }
  }

  [[nodiscard]] Time read(std::string_view text, std::int64_t largest_count, std::int32_t* nanos) const {
    std::optional<Timestamp> stamp;
    // The pattern is tried first, because it may give another meaning to a text that looks like RFC 3339.
    if (!pattern_.empty() && !is_own_output(text, nanos != nullptr)) stamp = read_pattern(text, nanos);
    if (stamp && detail::in_first_century(stamp->time)) {
      throw BadRecord(
          fmt::format("{} would be in the first century; in --time-format, a year of two digits is %y", excerpt(text)));
    }
    bool is_date = stamp && pattern_is_date_;
    if (!stamp) stamp = read_rfc3339(text, nanos);
    if (!stamp && pattern_.empty()) stamp = read_spelling(text, nanos, is_date);
    if (!stamp) return read_epoch(text, largest_count, nanos);
    if (!detail::within_limit(stamp->time)) beyond_limit(text, "");
    return stamp->has_zone || zone_ == nullptr ? stamp->time : from_local(stamp->time, is_date, text);
  }

 private:
  [[noreturn]] static void beyond_limit(std::string_view text, std::string_view advice) {
    throw BadRecord(fmt::format("the time {} is beyond the limit of 2^60 ms from 1970{}", excerpt(text), advice));
  }

  static std::optional<Timestamp> read_rfc3339(std::string_view text, std::int32_t* nanos) {
    const std::optional<Timestamp> stamp = detail::parse_rfc3339(text);
    if (stamp && nanos != nullptr) *nanos = detail::nanos_past_millis(text);
    return stamp;
  }

  [[nodiscard]] std::optional<Timestamp> read_spelling(std::string_view text, std::int32_t* nanos,
                                                       bool& is_date) const {
    const std::optional<detail::SpeltTime> spelt = detail::read_spelt_time(text);
    if (!spelt) return std::nullopt;
    is_date = spelt->is_date;
    std::optional<Timestamp> stamp;
    try {
      stamp = read_rfc3339(spelt->rfc3339, nanos);
    } catch (const BadRecord&) {
      detail::no_such_time(text);
    }
    if (!stamp || spelt->zone.empty()) return stamp;
    return Timestamp{.time = stamp->time - offset_of(spelt->zone, stamp->time), .has_zone = true};
  }

  [[nodiscard]] Time read_epoch(std::string_view text, std::int64_t largest_count, std::int32_t* nanos) const {
    if (detail::is_usual_null_word(text))
      throw BadRecord(fmt::format("expected a time, found {}{}", excerpt(text), detail::advise_null_word(text)));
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
    const int shift = unit_ == nullptr ? 0 : unit_->shift;
    const auto millis = number->floor(shift);
    if (!millis || millis->value > detail::time_limit.count() || millis->value < -detail::time_limit.count()) {
      beyond_limit(text, unit_ == nullptr ? "; if it is in nanoseconds, pass --time-format epoch-nanos" : "");
    }
    if (unit_ == nullptr) detail::require_plain_millis(*number, *millis, largest_count);
    if (nanos != nullptr)
      *nanos = static_cast<std::int32_t>(number->floor(shift + 6)->value - millis->value * 1'000'000);
    return detail::time_at(static_cast<std::int64_t>(millis->value));
  }

  [[nodiscard]] std::optional<Timestamp> read_pattern(std::string_view text, std::int32_t* nanos) const {
    const std::optional<detail::PatternTime> read = detail::read_by_pattern(text, pattern_);
    if (!read) return std::nullopt;
    if (nanos != nullptr) *nanos = read->nanos;
    if (read->offset) return Timestamp{.time = read->local - *read->offset, .has_zone = true};
    if (read->zone.empty()) return Timestamp{.time = read->local, .has_zone = false};
    return Timestamp{.time = read->local - offset_of(read->zone, read->local), .has_zone = true};
  }

  [[nodiscard]] std::chrono::local_info info_at(Time local) const {
    return zone_->get_info(
        std::chrono::local_seconds(std::chrono::floor<std::chrono::seconds>(local).time_since_epoch()));
  }

  /// Returns the offset of a zone abbreviation. One such as CST stands for several offsets, so it is accepted only if
  /// it belongs to the configured zone.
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

  [[nodiscard]] Time from_local(Time local, bool is_date, std::string_view text) const {
    const std::chrono::local_info info = info_at(local);
    if (info.result == std::chrono::local_info::unique) return local - info.first.offset;
    const bool is_repeated = info.result == std::chrono::local_info::ambiguous;
    // A date stands for its first instant, even if its midnight came twice or never.
    if (is_date) return is_repeated ? local - info.first.offset : Time(info.second.begin);
    const auto [lower, higher] = std::minmax(info.first.offset, info.second.offset);
    if (choice_ != AmbiguousTime::refuse) return local - (choice_ == AmbiguousTime::earlier ? higher : lower);
    throw BadRecord(fmt::format(
        "the local time {} {} in {}, as the clocks went {}; pass --ambiguous-time earlier to read it as {}, or "
        "--ambiguous-time later for {}",
        excerpt(text), is_repeated ? "is ambiguous" : "does not exist", zone_->name(), is_repeated ? "back" : "forward",
        to_string(Time(local - higher)), to_string(Time(local - lower))));
  }

  AmbiguousTime choice_;
  bool pattern_is_date_ = false;
  std::string pattern_;
  const EpochUnit* unit_ = nullptr;
  const std::chrono::time_zone* zone_ = nullptr;
};

TextRules::TextRules() : TextRules(TextOptions{}) {}

TextRules::TextRules(TextOptions options)
    : options_(std::move(options)), times_(std::make_shared<TimeReader>(options_)) {}

Time TextRules::time(std::string_view text) const { return time(text, detail::largest_count_in_text, nullptr); }

Time TextRules::time(std::string_view text, std::int64_t largest_count, std::int32_t* nanos) const {
  text = detail::trimmed(text);
  if (text.empty()) throw BadRecord("expected a time, but it is empty");
  return times_->read(text, largest_count, nanos);
}

Time TextRules::time(const Json& value) const {
  if (!value.is_string() && !value.is_number()) detail::throw_mismatch("a time", value);
  return time(value.scalar_text(), value.is_number() ? detail::largest_count_in_json : detail::largest_count_in_text,
              nullptr);
}

std::optional<Number> TextRules::number(const Json& value) const {
  if (!value.is_string() && !value.is_number() && !value.is_null()) detail::throw_mismatch("a number", value);
  if (detail::trimmed(value.scalar_text()).empty() || is_null_word(value.scalar_text())) return std::nullopt;
  const Decimal number = Decimal::read(value.scalar_text(), value.is_string() && options_.decimal_comma);
  if (!number.is_plain_integer()) return number.to_real<double>();
  const auto whole = number.floor();
  if (!whole || whole->value != static_cast<std::int64_t>(whole->value)) {
    throw BadRecord(fmt::format("the integer {} does not fit in 64 bits; write it with a fraction to have it rounded",
                                excerpt(number.text())));
  }
  return static_cast<std::int64_t>(whole->value);
}

bool TextRules::is_null_word(std::string_view text) const {
  return std::ranges::count(options_.null_words, detail::trimmed(text)) > 0;
}

const TextRules& detail::rules_or_default(const TextRules* rules) {
  if (rules != nullptr) return *rules;
  static const TextRules defaults;
  return defaults;
}

}  // namespace millrace
