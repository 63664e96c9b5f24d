// A fuzz target for times, numbers and the other short texts in records and flags.
#include <millrace/codec/text/text.hpp>

#include <array>

#include <millrace/app/cli/flag_values.hpp>
#include <millrace/codec/text/decimal.hpp>
#include <millrace/codec/text/rfc3339.hpp>
#include <millrace/codec/text/text_rules.hpp>
#include <millrace/connectors/files/file_spec.hpp>
#include <millrace/connectors/http/message.hpp>
#include <millrace/engine/operators/windows/window.hpp>

#include "fuzz/target.hpp"

namespace fuzz {
namespace {

namespace mr = millrace;
namespace detail = millrace::detail;

bool read_time(std::string_view input) {
  static const std::array rules{mr::TextRules(),
                                mr::TextRules({.time_zone = "Europe/Berlin"}),
                                mr::TextRules({.time_format = "epoch-seconds", .decimal_comma = true}),
                                mr::TextRules({.time_format = "epoch-nanos"}),
                                mr::TextRules({.time_format = "%d/%m/%Y %H:%M:%S", .time_zone = "America/Sao_Paulo"}),
                                mr::TextRules({.time_format = "%F %T %Z"})};
  const mr::TextRules& chosen = rules.at(take_choice(rules.size(), input));
  mr::Time time;
  if (!accepts([&] { time = chosen.time(input); })) return false;
  require(detail::parse_rfc3339(mr::to_string(time)).value().time == time);
  return true;
}

bool read_number(std::string_view input) {
  const bool comma = take_choice(2, input) == 1;
  return accepts([&] {
    const auto number = detail::Decimal::read(input, comma);
    for (const int shift : {0, 3, -6}) std::ignore = number.floor(shift);
    std::ignore = number.to_real<double>();
    std::ignore = number.to_real<float>();
  });
}

bool read_encodings(std::string_view input) {
  std::string quoted;
  detail::append_quoted(input, quoted);
  require(mr::Json::parse(quoted).as_string() == detail::as_utf8(input));
  require(detail::is_utf8(detail::excerpt(input)));
  require(detail::http::unescaped(detail::http::escaped(input)) == input);
  std::string bytes;
  return accepts([&] { detail::read_base64(input, bytes); });
}

bool read_flag(std::string_view input) {
  input = input.substr(0, input.find('\0'));  // A command-line argument ends at a zero byte.
  const std::string word(input);
  const std::array<std::function<void()>, 9> parsers{
      [&] { require(mr::parse_duration(mr::to_string(mr::parse_duration(input))) == mr::parse_duration(input)); },
      [&] { std::ignore = mr::parse_window(input); },
      [&] { std::ignore = detail::parse_start(input, mr::Time()); },
      [&] { std::ignore = detail::parse_effects_from(input); },
      [&] { std::ignore = detail::parse_compatibility(input); },
      [&] { std::ignore = detail::parse_record_place(word); },
      [&] { std::ignore = detail::parse_properties("-X", {&word, 1}); },
      [&] { std::ignore = detail::http::Address::parse(input); },
      [&] { detail::files::FileSpec::parse_output(input); }};
  return std::ranges::count_if(parsers, accepts<mr::SetupError>) > 0;
}

bool run_text(std::string_view input) {
  constexpr std::array readers{read_time, read_number, read_encodings, read_flag};
  const auto read = readers.at(take_choice(readers.size(), input));
  return read(input);
}

Seeds text_seeds() {
  return {"aa2026-04-10T14:23:00.123456+02:00",
          "aa-012345-01-01 23:59:60Z",
          "aa1775830980000",
          "ab2026-03-29 01:30:00",
          "ac1775830980.5",
          "ad1.7e18",
          "ae10/04/2026 14:23:00",
          "af2026-04-10 14:23:00 UTC",
          "ba -12.50e-3",
          "bb1,5",
          "caGk=",
          "d500ms",
          "dhopping:5m/1m",
          "dsession:30s",
          "dgroup:g",
          "d2026-04-10",
          "dapp:old",
          "dFULL",
          "dorders:2:17:3",
          "dsasl.username=u",
          "d[::1]:8080",
          "dorders=csv:/dev/fd/63"};
}

}  // namespace

const Target text{"text", run_text, text_seeds};

}  // namespace fuzz
