// The functions that write and read times by a pattern in Java's notation, such as 'yyyy-MM-dd HH:mm'.
#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include <millrace/codec/text/decimal.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/codec/text/time_spellings.hpp>
#include <millrace/sql/functions/casts.hpp>
#include <millrace/sql/functions/function.hpp>

namespace millrace::detail::sql {
namespace {

constexpr std::array<std::string_view, 2> half_day_names{"AM", "PM"};
constexpr std::string_view pattern_letters = "yMdHhmsSaE";

class JavaPattern {
 public:
  explicit JavaPattern(std::string_view pattern) {
    bool is_quoted = false;
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      const char letter = pattern[at];
      if (letter == '\'' && !pattern.substr(at + 1).starts_with('\'')) {
        is_quoted = !is_quoted;
      } else if (is_quoted || std::isalpha(static_cast<unsigned char>(letter)) == 0) {
        at += letter == '\'' ? 1 : 0;
        parts_.push_back({letter, 0});
      } else {
        const std::size_t width = std::min(pattern.find_first_not_of(letter, at), pattern.size()) - at;
        if (pattern_letters.find(letter) == std::string_view::npos || width > (letter == 'S' ? 9 : 4)) {
          throw TypeError(fmt::format("{} in a pattern of times is not supported; the letters are {}",
                                      excerpt(pattern.substr(at, width)), pattern_letters));
        }
        parts_.push_back({letter, static_cast<int>(width)});
        at += width - 1;
      }
    }
  }

  void write(std::int64_t micros, std::string& out) const {
    const Fields fields = fields_of(CivilTime::of(micros));
    out.clear();
    for (const Part& part : parts_) {
      if (part.width == 0) {
        out += part.letter;
        continue;
      }
      std::int64_t number = fields[pattern_letters.find(part.letter)];
      if (!names_for(part).empty()) {
        out += name_for(part, number - (part.letter == 'M' ? 1 : 0));
        continue;
      }
      if (part.letter == 'S') number /= static_cast<std::int64_t>(power_of_ten(9 - part.width));
      if (part.letter == 'y' && part.width == 2) number %= 100;
      const fmt::format_int digits(number);
      out.append(std::max(part.width - static_cast<int>(digits.size()), 0), '0').append(digits.data(), digits.size());
    }
  }

  /// Removes what it has read from the text.
  [[nodiscard]] std::optional<std::int64_t> read(std::string_view& text) const {
    Fields fields{1970, 1, 1};
    for (const Part& part : parts_) {
      const std::optional<std::int64_t> number = take(part, text);
      if (!number) return std::nullopt;
      if (part.width > 0) fields[pattern_letters.find(part.letter)] = *number;
    }
    const auto [year, month, day, hour, clock_hour, minute, second, nanos, half, weekday] = fields;
    if (month > 12 || day > 31 || hour > 23 || clock_hour > 12 || minute > 59 || second > 59) return std::nullopt;
    const auto date = std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
    if (!date.ok()) return std::nullopt;
    const std::int64_t hours = clock_hour != 0 ? clock_hour % 12 + 12 * half : hour;
    return CivilTime{date}.micros() + ((hours * 60 + minute) * 60 + second) * micros_per_second + nanos / 1000;
  }

 private:
  /// A run of one letter. A width of 0 makes it a literal byte.
  struct Part {
    char letter;
    int width;
  };
  /// A number for each of `pattern_letters`.
  using Fields = std::array<std::int64_t, pattern_letters.size()>;

  static Fields fields_of(const CivilTime& at) {
    const std::int64_t hour = at.time.hours().count();
    return {static_cast<int>(at.date.year()),
            static_cast<unsigned>(at.date.month()),
            static_cast<unsigned>(at.date.day()),
            hour,
            (hour + 11) % 12 + 1,
            at.time.minutes().count(),
            at.time.seconds().count(),
            at.time.subseconds().count() * 1000,
            hour / 12,
            std::chrono::weekday(at.date).c_encoding()};
  }

  static std::span<const std::string_view> names_for(const Part& part) {
    if (part.letter == 'a') return half_day_names;
    if (part.letter == 'E') return weekday_names;
    return std::span(month_names).first(part.letter == 'M' && part.width > 2 ? month_names.size() : 0);
  }

  static std::string_view name_for(const Part& part, std::int64_t index) {
    return names_for(part)[index].substr(0, part.width == 4 ? std::string_view::npos : 3);
  }

  static std::optional<std::int64_t> take(const Part& part, std::string_view& text) {
    const auto take_text = [&](std::string_view wanted) {
      return text.starts_with(wanted) && (text.remove_prefix(wanted.size()), true);
    };
    if (part.width == 0) return take_text({&part.letter, 1}) ? std::optional<std::int64_t>(0) : std::nullopt;
    for (std::int64_t index = 0; index < std::ssize(names_for(part)); ++index) {
      if (take_text(name_for(part, index))) return index + (part.letter == 'M' ? 1 : 0);
    }
    std::int64_t number = 0;
    int digits = 0;
    const int most = part.width > 1 || part.letter == 'S' ? part.width : part.letter == 'y' ? 4 : 2;
    for (; digits < most && !text.empty() && is_digit(text.front()); ++digits, text.remove_prefix(1))
      number = number * 10 + (text.front() - '0');
    if (digits == 0 || !names_for(part).empty()) return std::nullopt;
    if (part.letter == 'S') return number * static_cast<std::int64_t>(power_of_ten(9 - digits));
    return part.letter == 'y' && part.width == 2 ? 2000 + number : number;
  }

  std::vector<Part> parts_;
};

constexpr std::string_view default_pattern = "yyyy-MM-dd HH:mm:ss";

Expr format_time(Call& call) {
  call.expect("ts");
  return call.make(TypeId::string, strict([pattern = JavaPattern(call.constant_at(1).text)](Value& out, Arguments in) {
                     pattern.write(in[0].integer, out.text);
                   }));
}

// As in Flink, UNIX_TIMESTAMP ignores what follows the pattern. For the others, text that does not fit the pattern may
// have the usual form. Any other text gives null.
Expr read_local_time(Call& call) {
  call.expect("s|s");
  if (call.arguments.size() == 1)
    return cast(call.arguments.front(), {TypeId::timestamp, 3}, call.zone, OnFailure::null);
  const bool reads_prefix = call.name == "UNIX_TIMESTAMP";
  return make_call(reads_prefix ? "TO_TIMESTAMP_OF_PREFIX" : "TO_TIMESTAMP", {TypeId::timestamp, 3}, call.arguments,
                   strict([reads_prefix, pattern = JavaPattern(call.constant_at(1).text)](Value& out, Arguments in) {
                     std::string_view rest = in[0].text;
                     std::optional<std::int64_t> time = pattern.read(rest);
                     if (!reads_prefix && (!time || !rest.empty())) time = parse_timestamp(in[0].text);
                     out.is_null = !time;
                     out.integer = truncate_timestamp(time.value_or(0), 3);
                   }));
}

Expr convert_zone(Call& call) {
  call.expect("sss");
  const Expr local = call_built_in("TO_TIMESTAMP", {call.arguments.front()});
  const Expr instant = cast(local, {TypeId::timestamp_ltz, 3}, call.zone_at(1));
  return call_built_in("DATE_FORMAT", {instant, text_constant(std::string(default_pattern))}, call.zone_at(2));
}

}  // namespace

void define_time_patterns(Functions& functions) {
  functions.define("DATE_FORMAT", format_time);
  functions.define("TO_TIMESTAMP", read_local_time);
  functions.define("CONVERT_TZ", convert_zone);
  functions.define("TO_DATE", [](Call& call) { return cast(read_local_time(call), TypeId::date, call.zone); });
  functions.define("UNIX_TIMESTAMP", [](Call& call) {
    const Expr instant = cast(read_local_time(call), {TypeId::timestamp_ltz, 3}, call.zone);
    return call_built_in("EXTRACT", {text_constant("EPOCH"), instant});
  });
  functions.define("FROM_UNIXTIME", [](Call& call) {
    call.expect("n|s");
    const Expr instant = call_built_in("TO_TIMESTAMP_LTZ", {call.arguments.front(), integer_constant(0)});
    const Expr pattern = call.arguments.size() > 1 ? call.arguments[1] : text_constant(std::string(default_pattern));
    return call_built_in("DATE_FORMAT", {instant, pattern}, call.zone);
  });
}

}  // namespace millrace::detail::sql
