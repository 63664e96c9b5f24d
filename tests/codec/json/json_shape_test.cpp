#include <random>

#include <catch2/catch_test_macros.hpp>

#include <millrace/codec/codec.hpp>
#include <millrace/codec/json/json_reader.hpp>
#include <millrace/codec/json/json_shape.hpp>

namespace mr = millrace;
using mr::detail::JsonShape;

namespace {

enum class Tone { low, high };
enum class Level : std::uint8_t {};

struct Part {
  std::string name;
  std::int8_t small = 5;
  std::optional<double> weight;
};

struct Whole {
  std::string text;
  std::int64_t big = 0;
  bool flag = false;
  Tone tone{};
  Level level{};
  mr::Time at;
  mr::Time stamp;
  mr::Duration took{};
  Part part;
  std::optional<Part> spare;
  std::vector<Part> parts;
  std::vector<std::vector<std::uint32_t>> grid;
};

}  // namespace

BOOST_HANA_ADAPT_STRUCT(Part, name, small, weight);
BOOST_HANA_ADAPT_STRUCT(Whole, text, big, flag, tone, level, at, stamp, took, part, spare, parts, grid);
template <>
inline constexpr auto mr::enum_names<Tone> = std::array{"low", "high"};
template <>
inline constexpr auto mr::field_rules<Part> = std::tuple{mr::defaulted(&Part::small)};
template <>
inline constexpr auto mr::field_rules<Whole> = std::tuple{mr::defaulted(&Whole::parts), mr::defaulted(&Whole::grid)};

namespace {

const std::string head = R"({"text":"some text, é and more","big":123456789012,"flag":true,"tone":"high","level":3,)"
                         R"("at":"2026-04-10T14:23:11.5Z","stamp":17,"took":"5s",)";
const std::array<std::string, 3> texts{
    head + R"("part":{"name":"a","small":-7,"weight":1.5e2},"extra":{"x":[1,"two",null,{},[]]},"spare":{"name":""},)"
           R"("parts":[{"name":"b","weight":null},{"small":null,"name":"c"}],"grid":[[1,20],[]]})",
    head + " \"part\" : { \"name\" : \"a\" } ,\n\"spare\" : null , \"parts\" : [ ] , \"more\" : 0.5 }\r\n",
    head + R"("part":{"weight":0,"name":"eight by"},"parts":null,"last":"x"})"};

std::string shown(const Whole& whole) {
  std::string text;
  mr::json<Whole>().write(whole, mr::Form::json, text);
  return text;
}

std::string read_in_full(const std::string& text, Whole& into) {
  try {
    mr::detail::read_json(mr::detail::type_of<Whole>(), text, mr::TextRules(), &into);
    return shown(into);
  } catch (const mr::BadRecord& bad) {
    return bad.what();
  }
}

}  // namespace

TEST_CASE("A shape reads only what the full reader takes, and gives the same value") {
  constexpr std::string_view alphabet = "0123456789019-+.eE\"\"\\,:{}[] \t\nabntfu\x01\x7f\xc3\xa9\xff";
  const std::array words{"null", "true", "false", "1", "\"\"", "300", "99999999999999999999", "\\\"", "\\u0041", "00"};
  std::mt19937 random(1);
  Whole reused;
  Whole indexed;
  Whole fresh;
  int taken = 0;
  for (const std::string& original : texts) {
    const std::optional<JsonShape> shape = JsonShape::learn(mr::detail::type_of<Whole>(), original);
    REQUIRE(shape);
    REQUIRE(shape->read(original, mr::TextRules(), &reused));
    for (int round = 0; round < 20'000; ++round) {
      std::string text = original;
      const std::size_t at = random() % text.size();
      const std::string put = random() % 4 == 0 ? words[random() % words.size()]
                                                : std::string(random() % 2, alphabet[random() % alphabet.size()]);
      text.replace(at, random() % 50 == 0 ? text.size() : random() % 5, put);
      if (round % 100 == 0) read_in_full(texts[random() % texts.size()], reused);
      CAPTURE(text);
      // An index is built only if the processor has the instructions for it.
      mr::detail::QuoteIndex quotes;
      const bool by_index = shape->read(text, mr::TextRules(), &indexed, quotes.build(text) ? &quotes : nullptr);
      REQUIRE(shape->read(text, mr::TextRules(), &reused) == by_index);
      if (!by_index) continue;
      REQUIRE(shown(reused) == read_in_full(text, fresh));
      REQUIRE(shown(indexed) == shown(fresh));
      ++taken;
    }
  }
  CHECK(taken > 2000);
}

TEST_CASE("No shape is learnt from a text with a repeated or escaped name") {
  const auto& type = mr::detail::type_of<Part>();
  CHECK(JsonShape::learn(type, R"({"name":"a"})"));
  CHECK(!JsonShape::learn(type, R"({"name":1,"name":"b"})"));
  CHECK(!JsonShape::learn(type, R"({"n\u0061me":"a"})"));
}

TEST_CASE("Records of many shapes in turn are each read as themselves") {
  const mr::Codec<Part> codec = mr::json<Part>();
  Part part;
  for (int round = 0; round < 3000; ++round) {
    const std::string name = std::to_string(round);
    const std::string extra =
        round % 3 == 0 ? R"("weight":2,)" : "\"x" + std::to_string(round % (round < 1500 ? 40 : 2)) + "\":0,";
    codec.read({.bytes = std::string("{").append(extra).append(R"("name":")").append(name).append("\"}")}, part);
    REQUIRE(part.name == name);
    REQUIRE(part.weight.has_value() == (round % 3 == 0));
  }
}

TEST_CASE("Integers of every length, alone as keys are, are read as themselves") {
  const mr::Codec<std::int64_t> codec = mr::json<std::int64_t>();
  std::int64_t read = 0;
  for (std::string digits = "9"; digits.size() < 19; digits += std::to_string(digits.size() % 10)) {
    for (const std::string& text : {digits, "-" + digits, digits + " "}) {
      codec.read({.bytes = text}, read);
      REQUIRE(read == std::stoll(text));
    }
  }
  for (const std::string_view wrong : {"007", "12345678x", "12345678,", "1}", "9223372036854775808", "1.5"}) {
    CAPTURE(wrong);
    CHECK_THROWS_AS(codec.read({.bytes = wrong}, read), mr::BadRecord);
  }
}
