#include <millrace/codec/text/time_spellings.hpp>

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>

namespace millrace::detail {
namespace {

// Each `take` function consumes its part of the text, and returns false if the text does not go on with such a part.
class SpellingReader {
 public:
  explicit SpellingReader(std::string_view text) : rest_(text) {}

  std::optional<SpeltTime> read() {
    if (int weekday = 0; take_name(weekday_names, weekday)) take_gap();
    if (!take_date()) return std::nullopt;
    const bool is_date = rest_.empty();
    if (!is_date && !((take_any("Tt:") || take_gap()) && take_clock() && take_zone())) return std::nullopt;
    // The C library and `date` put the year last.
    if (year_ < 0 && !(take_gap() && take_number(4, 4, year_))) return std::nullopt;
    if (!rest_.empty()) return std::nullopt;
    return SpeltTime{fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{}{}", year_, month_, day_, hour_, minute_,
                                 second_, fraction_, offset_),
                     std::string(zone_), is_date};
  }

 private:
  template <class Test>
  [[nodiscard]] std::string_view leading(Test test) const {
    return {rest_.begin(), std::ranges::find_if_not(rest_, test)};
  }
  [[nodiscard]] std::string_view word() const {
    return leading([](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); });
  }

  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool take_any(std::string_view characters) {
    return !rest_.empty() && characters.find(rest_.front()) != std::string_view::npos && !take(1).empty();
  }

  bool take_gap() {
    const bool has_comma = take_any(",");
    return !take(leading(is_blank).size()).empty() || has_comma;
  }

  bool take_number(std::size_t least, std::size_t most, int& number) {
    const std::size_t size = std::min(leading(is_digit).size(), most);
    if (size < least) return false;
    number = 0;
    for (const char digit : take(size)) number = number * 10 + (digit - '0');
    return true;
  }

  // A name may be whole, or cut to three letters. `number` counts from 1.
  bool take_name(std::span<const std::string_view> names, int& number) {
    const std::string_view given = word();
    const auto found = std::ranges::find_if(names, [&](std::string_view name) {
      return loosely_equal(given, name) || loosely_equal(given, name.substr(0, 3));
    });
    if (found == names.end()) return false;
    number = static_cast<int>(found - names.begin()) + 1;
    take(given.size());
    return true;
  }

  bool take_date() {
    const std::size_t digits = leading(is_digit).size();
    if (digits == 8) {
      is_compact_ = true;
      return take_number(4, 4, year_) && take_number(2, 2, month_) && take_number(2, 2, day_) && rest_.starts_with('T');
    }
    if (digits == 4) {
      take_number(4, 4, year_);
      const std::string_view mark = rest_.substr(0, 1);
      // Without a time of day, a date with points could be the number of a version.
      return take_any("-/.") && (take_number(1, 2, month_) || take_name(month_names, month_)) && take_any(mark) &&
             take_number(1, 2, day_) && (mark != "." || !rest_.empty());
    }
    if (digits > 0) {
      return take_number(1, 2, day_) && take_any("-/ ") && take_name(month_names, month_) &&
             (take_any("-/") || take_gap()) && take_number(4, 4, year_);
    }
    if (!take_name(month_names, month_) || !take_gap() || !take_number(1, 2, day_)) return false;
    const std::string_view after_day = rest_;
    if (!take_gap() || !take_number(4, 4, year_)) rest_ = after_day;
    return true;
  }

  bool take_clock() {
    const std::size_t least = is_compact_ ? 2 : 1;
    if (!take_number(least, 2, hour_) || !(take_any(":") || is_compact_) || !take_number(2, 2, minute_)) return false;
    if (take_any(":") || (is_compact_ && !leading(is_digit).empty())) {
      if (!take_number(2, 2, second_)) return false;
      if (take_any(".,")) fraction_ = take(leading(is_digit).size());
    }
    const std::string_view after_clock = rest_;
    take_gap();
    const std::string_view half = take(word().size());
    if (!loosely_equal(half, "am") && !loosely_equal(half, "pm")) {
      rest_ = after_clock;
      return true;
    }
    if (hour_ < 1 || hour_ > 12) return false;
    hour_ = hour_ % 12 + (loosely_equal(half, "pm") ? 12 : 0);
    return true;
  }

  bool take_zone() {
    const std::string_view before = rest_;
    take_gap();
    zone_ = take(word().size());
    const bool is_utc = loosely_equal(zone_, "Z") || loosely_equal(zone_, "UTC") || loosely_equal(zone_, "GMT");
    if (is_utc) offset_ = "Z";
    if ((is_utc || zone_.empty()) && (rest_.starts_with('+') || rest_.starts_with('-'))) {
      offset_ = take(1);
      offset_ += take(leading([](char c) { return is_digit(c) || c == ':'; }).size());
    }
    if (offset_.empty()) {
      if (zone_.empty()) rest_ = before;
      return zone_.size() <= 5 && std::ranges::all_of(zone_, [](char c) { return c <= 'Z'; });
    }
    zone_ = {};
    // Java, JavaScript and Go add the zone's name, which says nothing more than the offset.
    const std::string_view after_offset = rest_;
    take_gap();
    const bool is_bracketed =
        (rest_.starts_with('[') && rest_.ends_with(']')) || (rest_.starts_with('(') && rest_.ends_with(')'));
    rest_ = is_bracketed || (word() == rest_ && rest_.size() <= 5) ? "" : after_offset;
    return true;
  }

  std::string_view rest_;
  int year_ = -1;
  int month_ = 0;
  int day_ = 0;
  int hour_ = 0;
  int minute_ = 0;
  int second_ = 0;
  std::string_view fraction_ = "0";
  std::string offset_;
  std::string_view zone_;
  /// The date has no separators, as in ISO 8601's basic format.
  bool is_compact_ = false;
};

}  // namespace

std::optional<SpeltTime> read_spelt_time(std::string_view text) { return SpellingReader(text).read(); }

}  // namespace millrace::detail
