#include <limits>

#include <simdjson.h>

#include "codec/samples.hpp"

using namespace samples;
using namespace std::chrono_literals;
using mr::Json;

namespace {

struct Ignorant {
  BOOST_HANA_DEFINE_STRUCT(Ignorant, (std::optional<std::int32_t>, unused));
};

struct Unknown {};
struct HoldsUnknown {
  BOOST_HANA_DEFINE_STRUCT(HoldsUnknown, (std::vector<std::optional<Unknown>>, parts));
};
static_assert(mr::Described<Everything> && mr::Described<mr::Event<Tree>> && mr::Described<mr::Number>);
static_assert(!mr::Described<HoldsUnknown> && !mr::Described<const char*> && !mr::Described<std::string_view>);

struct Clash {
  BOOST_HANA_DEFINE_STRUCT(Clash, (int, a), (int, b));
};

std::string nested(int depth) { return std::string(depth, '[') + std::string(depth, ']'); }

}  // namespace

template <>
inline constexpr auto mr::field_rules<Clash> = std::tuple{mr::renamed(&Clash::a, "b")};

TEST_CASE("an event is read whatever the order of its fields, and unknown ones are ignored") {
  const auto event = read<mr::Event<Order>>(
      R"( {"data": {"extra": [1e999, {"a": null}, 123456789012345678901234567890], "totalCents": 15000,
          "curr\u0065ncy": "B\u0052L"}, "metadata": {"user_id": "u"}, "occurred_at": "2026-04-10T14:23:11Z",
          "type": "OrderPlaced"} )");
  CHECK(written(event) ==
        R"({"id":"","type":"OrderPlaced","version":1,"occurred_at":"2026-04-10T14:23:11.000Z","aggregate_id":"",)"
        R"("data":{"currency":"BRL","totalCents":15000,"items":[],"note":null,"rate":1.5},)"
        R"("metadata":{"correlation_id":"","causation_id":"","user_id":"u","source":""}})");
}

TEST_CASE("a missing or null field is nullopt or its default, and nothing of the last record remains") {
  Order order{"EUR", 1, {{"p", 1}}, "note", 9};
  mr::json<Order>().read({.bytes = R"({"currency":"BRL","totalCents":2,"rate":null})"}, order);
  CHECK(order == Order{"BRL", 2, {}, std::nullopt, 1.5});
}

TEST_CASE("random values come back from JSON as they were, into an object that held another") {
  Random random(1);
  Everything back;
  for (int round = 0; round < 500; ++round) {
    const Everything value = random_everything(random);
    const std::string text = written(value);
    INFO(text);
    mr::json<Everything>().read({.bytes = text}, back);
    REQUIRE(back == value);
  }
}

TEST_CASE("a fault names the field's path, what was expected and what was found") {
  CHECK(fault_in<mr::Event<Order>>(R"({"data":{"items":[{"product_id":"p","quantity":1},{"quantity":"two"}]}})") ==
        R"(field 'data.items[1].quantity': expected an integer, found the string "two")");
  CHECK(fault_in<mr::Event<Order>>(R"({"data":{"currency":"BRL"}})") ==
        "field 'data.totalCents': expected an integer, but it is missing");
  CHECK(fault_in<Order>(R"({"currency":null})") == "field 'currency': expected a string, found null");
  CHECK(fault_in<Order>("[]") == "expected an object, found an array");
  CHECK(fault_in<Side>(R"("hold")") == R"(expected "buy" or "sell", found "hold")");
  CHECK(fault_in<std::pair<int, int>>("[1,2,3]") == "expected an array of 2 elements, found 3");
  CHECK(fault_in<std::vector<Money>>(R"(["12"])") == "field '[0]': money needs a currency");
  CHECK(fault_in<Ignorant>(R"({"other":{"a":tru}})") == R"(field 'other.a': not valid JSON: "tru" is not a value)");
}

TEST_CASE("integers are exact and checked against their range") {
  CHECK(read<std::int8_t>("-128") == -128);
  CHECK(read<std::int64_t>("9007199254740993.0") == 9007199254740993);
  CHECK(read<std::int32_t>("1.5e3") == 1500);
  CHECK(read<std::uint64_t>("18446744073709551615") == std::numeric_limits<std::uint64_t>::max());
  CHECK(written(read<__int128_t>("-170141183460469231731687303715884105728")) ==
        "-170141183460469231731687303715884105728");
  CHECK_THAT(fault_in<__int128_t>("170141183460469231731687303715884105728"), ContainsSubstring("128 signed bits"));
  CHECK_THAT(fault_in<std::int8_t>("128"), ContainsSubstring("8 signed bits, found 128"));
  CHECK_THAT(fault_in<std::uint64_t>("-1"), ContainsSubstring("64 unsigned bits"));
  CHECK_THAT(fault_in<std::int64_t>("1e99999999999999999999"), ContainsSubstring("64 signed bits"));
  CHECK(fault_in<int>("1.5") == "expected an integer, found 1.5");
  CHECK_THAT(fault_in<float>("1e39"), ContainsSubstring("too large"));
  CHECK(read<double>("1e-999") == 0);
}

TEST_CASE("a duration is its ticks, or a count with a unit") {
  CHECK(read<mr::Duration>("250") == 250ms);
  CHECK(read<std::chrono::seconds>(R"("2m")") == 120s);
  CHECK_THAT(fault_in<std::chrono::seconds>(R"("1500ms")"), ContainsSubstring("does not fit"));
}

TEST_CASE("of a repeated name the last wins, even over a value of the wrong kind") {
  CHECK(read<Item>(R"({"quantity":1,"product_id":"p","quantity":2})").quantity == 2);
  CHECK(read<Item>(R"({"quantity":"one","product_id":"p","quantity":2})").quantity == 2);
  CHECK(Json::parse(R"({"a":1,"b":2,"a":3,"c":4})").dump() == R"({"a":3,"b":2,"c":4})");
  std::string wide = "{";
  for (int i = 0; i < 200; ++i) wide += '"' + std::to_string(i % 100) + "\":" + std::to_string(i) + ',';
  wide.back() = '}';
  CHECK(Json::parse(wide).size() == 100);
  CHECK(Json::parse(wide)["7"].as_integer() == 107);
}

TEST_CASE("a variant's structs go by their type field, and its other alternatives by their kind") {
  using Change = std::variant<Opened, Closed>;
  CHECK(read<Change>(R"({"code":3,"type":"Closed"})") == Change(Closed{3}));
  CHECK(written(Change(Opened{"me"})) == R"({"type":"Opened","by":"me"})");
  CHECK_THAT(fault_in<Change>(R"({"type":"Moved"})"), ContainsSubstring("Closed") && ContainsSubstring("Moved"));
  CHECK_THAT(fault_in<Change>("{}"), ContainsSubstring("no type"));

  CHECK(read<mr::Number>("3") == mr::Number(std::int64_t{3}));
  CHECK(read<mr::Number>("3.0") == mr::Number(3.0));
  CHECK(written(mr::Number(0.1)) == "0.1");
  CHECK(read<std::variant<mr::Time, std::string>>(R"("soon")").index() == 1);

  using Open = std::vector<std::variant<Json, Opened>>;
  CHECK(read<Open>(R"([{},{"type":"X"},{"type":"Opened","by":"\n"}])") ==
        Open{Json::object(), Json::object({{"type", "X"}}), Opened{"\n"}});

  using Events = std::variant<mr::Event<Opened>, mr::Event<Closed>>;
  CHECK(read<Events>(R"({"type":"Closed","occurred_at":0,"data":{"code":1}})").index() == 1);
}

TEST_CASE("rules that give two members one name are refused before any record") {
  CHECK_THROWS_AS(mr::json<std::vector<Clash>>(), mr::SetupError);
}

TEST_CASE("what is written is valid JSON whatever the value holds") {
  CHECK(written(std::string("a\"\\\n\x01é\xff\xe2\x82")) == "\"a\\\"\\\\\\n\\u0001é\uFFFD\uFFFD\uFFFD\"");
  CHECK(written(std::vector{std::numeric_limits<double>::quiet_NaN(), 1e300, -2.5}) == R"(["NaN",1e+300,-2.5])");
  CHECK(written(mr::Bytes{"any b"}) == R"("YW55IGI=")");
  CHECK(written(std::map<std::pair<int, int>, Level>{{{1, 2}, Level::high}}) == R"({"[1,2]":200})");
}

TEST_CASE("records over 16 MiB or deeper than 128 are refused") {
  CHECK(Json::parse(nested(128)).dump() == nested(128));
  CHECK(fault_in<Ignorant>(R"({"unused":1,"a":)" + nested(127) + "}") == "accepted");
  CHECK_THAT(fault_in<Ignorant>(R"({"unused":1,"a":)" + nested(128) + "}"),
             ContainsSubstring("deeper than the limit of 128"));
  CHECK(fault_in<Json>(nested(1'000'000)) == "the record is nested deeper than the limit of 128 levels");

  const std::string largest = '"' + std::string(mr::detail::max_record_bytes - 2, 'x') + '"';
  CHECK(fault_in<std::string>(largest) == "accepted");
  CHECK_THAT(fault_in<std::string>(largest + ' '), ContainsSubstring("16 MiB"));
}

TEST_CASE("broken JSON is refused exactly when a full parser refuses it, wanted or not") {
  using namespace std::string_view_literals;
  const std::array pieces{"{"sv,      "}"sv,    "["sv,    "]"sv,   ","sv,    ":"sv,  "\""sv, "\"k\""sv,
                          "\"k\":"sv, "0"sv,    "7"sv,    "-"sv,   "."sv,    "e-"sv, " "sv,  "\\"sv,
                          "\\u"sv,    "null"sv, "true"sv, "tru"sv, "\xff"sv, "\0"sv, "\n"sv};
  Random random(2);
  simdjson::dom::parser full;
  for (int round = 0; round < 20'000; ++round) {
    std::string text = round % 2 == 0 ? R"({"a":[1,-0.5,{"b":"c\n"}],"d":{},"e":[[],true]})" : "";
    const std::size_t at = random() % (text.size() + 1);
    const std::size_t removed = random() % 3;
    text.replace(at, removed, random_mix(random, pieces, text.empty() ? 5 : 2));
    const std::string member = R"({"unused":1,"x":)" + text + "}";
    INFO(text);
    REQUIRE((fault_in<Json>(text) == "accepted") == (full.parse(text).error() == simdjson::SUCCESS));
    REQUIRE((fault_in<Ignorant>(member) == "accepted") == (full.parse(member).error() == simdjson::SUCCESS));
  }
}

TEST_CASE("a Json keeps the order of members and the text of numbers") {
  const std::string text = R"({"z":1.50,"a":[true,null,"x"],"big":123456789012345678901234567890})";
  Json value = Json::parse(text);
  CHECK(value.dump() == text);
  CHECK(value["z"].text() == "1.50");
  CHECK(value["z"].as_double() == 1.5);
  CHECK(value["a"].text() == R"([true,null,"x"])");
  CHECK(value["a"][0].as_bool());
  CHECK(value["a.1"].text().empty());
  CHECK(value["a.2"].as_string() == "x");
  CHECK_THROWS_AS(value["big"].as_integer(), mr::BadRecord);
  CHECK_THROWS_AS(value["b"], mr::BadRecord);
  mr::json<Json>().read({.bytes = R"({"z":[]})"}, value);
  CHECK(value == Json::object({{"z", Json::array()}}));
}

TEST_CASE("find prefers a literal dotted name, then an exact match") {
  const Json value = Json::parse(R"({"a":{"b":1,"c":2},"a.b":3,"A.C":4," Fare ":5,"x.y":{"z":6}})");
  CHECK(value.find("a.b")->text() == "3");
  CHECK(value.find("a.c")->text() == "2");
  CHECK(value.find("fare")->text() == "5");
  CHECK(value.find("X.y.Z")->text() == "6");
  CHECK(value.find("a.b.c") == nullptr);
}
