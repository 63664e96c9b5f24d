#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/avro.hpp>
#include <millrace/codec/binary/wire.hpp>
#include <millrace/connectors/schema_registry/avro/compatibility.hpp>
#include <millrace/connectors/schema_registry/avro/dynamic.hpp>
#include <millrace/connectors/schema_registry/avro/typed.hpp>
#include <millrace/erasure.hpp>

namespace mr = millrace;
namespace avro = mr::detail::avro;
using Catch::Matchers::ContainsSubstring;

enum class Side { buy, sell };
template <>
inline constexpr auto mr::enum_names<Side> = std::array{"buy", "sell"};

struct Trade {
  std::string symbol;
  double size = 0;
  std::int64_t price = 0;
  Side side = Side::sell;
  mr::Time at;
  std::string venue = "home";
  std::optional<std::variant<std::int64_t, std::string>> reference;
  std::map<std::string, std::vector<std::uint8_t>> marks;
};
BOOST_HANA_ADAPT_STRUCT(Trade, symbol, size, price, side, at, venue, reference, marks);
template <>
inline constexpr auto mr::field_rules<Trade> =
    std::tuple{mr::aliased(&Trade::symbol, "ticker"), mr::decimal(&Trade::price, 12, 3), mr::defaulted(&Trade::side),
               mr::defaulted(&Trade::venue), mr::defaulted(&Trade::marks)};

struct Nest {
  std::vector<Nest> inner;
};
BOOST_HANA_ADAPT_STRUCT(Nest, inner);

namespace {

const std::string older_trade = R"({"type": "record", "name": "Old", "fields": [
  {"name": "at", "type": {"type": "long", "logicalType": "timestamp-micros"}},
  {"name": "gone", "type": {"type": "map", "values": ["null", "double"]}},
  {"name": "ticker", "type": ["null", "string"]}, {"name": "size", "type": "int"}, {"name": "reference", "type": "int"},
  {"name": "price", "type": {"type": "fixed", "name": "P", "size": 6, "logicalType": "decimal", "precision": 9, "scale": 2}},
  {"name": "side", "type": {"type": "enum", "name": "Side", "symbols": ["hold", "buy"]}}]})";

template <class T>
std::string json_of(const T& value) {
  std::string json;
  mr::json<T>().write(value, mr::Form::json, json);
  return json;
}

template <class T>
std::string read_as(const std::string& schema, std::string_view bytes) {
  const avro::Tree writer(schema);
  avro::Input in(bytes);
  T value{};
  avro::resolve(writer.root(), mr::detail::type_of<T>())(in, &value);
  in.require_end();
  return json_of(value);
}

template <class T>
std::string resolved(const std::string& schema, const mr::Json& value) {
  std::string bytes;
  avro::from_json(avro::Tree(schema).root(), value, bytes);
  return read_as<T>(schema, bytes);
}

template <class T>
std::string schema_of() {
  return avro::derive(mr::detail::type_of<T>(), "").dump();
}

}  // namespace

TEST_CASE("An older writer is resolved by aliases, promotions, defaults, units and scales") {
  mr::Json trade = mr::Json::parse(
      R"({"at": -1500, "gone": {"a": 1.5}, "ticker": "X", "size": 7, "reference": 9, "price": -12.5, "side": "buy"})");
  CHECK(resolved<Trade>(older_trade, trade) ==
        json_of(Trade{"X", 7, -12'500, Side::buy, mr::detail::time_at(-2), "home", 9}));
  CHECK_THAT(resolved<Trade>(older_trade, trade.set("side", "hold")), ContainsSubstring(R"("side":"sell")"));
  CHECK_THROWS_WITH(resolved<Trade>(older_trade, trade.set("ticker", nullptr)), ContainsSubstring("field 'ticker'"));
  CHECK_THROWS_WITH(read_as<Nest>(older_trade, ""), ContainsSubstring("field 'inner': its schema lacks it"));
  CHECK_THROWS_WITH(resolved<std::int8_t>(R"("long")", 300), ContainsSubstring("300 does not fit"));
}

TEST_CASE("A sealed value is read from a string, as the outbox relay writes it") {
  const auto sealed = mr::Keyring::in_memory().seal("ann", "ann@example.org");
  CHECK(resolved<mr::Sealed<std::string>>(R"(["null", "string"])", sealed.text()) == json_of(sealed));
}

TEST_CASE("A derived schema has the struct's defaults and aliases") {
  const mr::Json fields = mr::Json::parse(schema_of<Trade>())["fields"];
  CHECK(fields[0].dump() == R"({"name":"symbol","type":"string","aliases":["ticker"]})");
  CHECK(fields[2]["type"].dump() == R"({"type":"bytes","logicalType":"decimal","precision":12,"scale":3})");
  CHECK(fields[3]["default"].text() == "sell");
  CHECK(fields[6].dump() == R"({"name":"reference","type":["null","long","string"],"default":null})");
}

TEST_CASE("A union's records of one name are told apart by their namespaces") {
  const avro::Tree both(R"([{"type": "record", "name": "a.R", "fields": [{"name": "x", "type": "int"}]},
                            {"type": "record", "name": "b.R", "fields": [{"name": "x", "type": "string"}]}])");
  CHECK(avro::reading_faults(both.root(), both.root()).empty());
}

TEST_CASE("A number of any length is read and passed over alike, wherever the bytes end") {
  const avro::Tree record(R"({"type": "record", "name": "R", "fields": [{"name": "n", "type": "long"}]})");
  for (int bits = 0; bits < 64; ++bits) {
    for (const std::int64_t number :
         {INT64_MAX >> bits, INT64_MIN >> bits, std::int64_t{0x5a3c'96e1'0f78'd24b} >> bits}) {
      std::string bytes;
      mr::detail::wire::append_signed(number, bytes);
      for (std::size_t more = 0; more < 9; ++more, bytes += '\xff') {
        avro::Input read(bytes);
        avro::Input skipped(bytes);
        skipped.skip(record.root());
        REQUIRE(read.number() == number);
        REQUIRE((read.rest().size() == more && skipped.rest().size() == more));
      }
    }
  }
}

TEST_CASE("Lies about sizes and endless nesting are refused") {
  const std::string two_to_60 = std::string(8, '\x80') + '\x20';
  CHECK_THROWS_WITH(read_as<std::string>(R"("string")", two_to_60), ContainsSubstring("cut short"));
  CHECK_THROWS_WITH(read_as<mr::Json>(R"({"type": "array", "items": "null"})", two_to_60),
                    ContainsSubstring("far more values"));
  CHECK_THROWS_WITH(read_as<Nest>(schema_of<Nest>(), std::string(100'000, '\x02')), ContainsSubstring("nested deeper"));
  CHECK_THROWS_WITH(read_as<mr::Json>(R"({"type": "record", "name": "A", "fields": [{"name": "a", "type": "A"}]})", ""),
                    ContainsSubstring("nested deeper"));
  CHECK_THROWS_WITH(
      avro::Tree(R"({"type": "fixed", "size": 0, "name": "a", "namespace": ")" + std::string(2000, 'n') + "\"}"),
      ContainsSubstring("over 1024 bytes"));
  CHECK_THROWS_AS(avro::Tree(std::string(100'000, '[')), mr::BadRecord);
}

TEST_CASE("A record comes back whole, and with any damage is a value or a bad record") {
  const Trade trade{
      "é", 0.1, -999'999'999'999, Side::buy, mr::detail::time_at(-1), "away", "ref", {{"a", {0, 255}}, {"b", {}}}};
  const std::string schema = schema_of<Trade>();
  std::string framed;
  mr::avro<Trade>().write(trade, mr::Form::bytes, framed);
  const std::string whole = framed.substr(5);
  CHECK(read_as<Trade>(schema, whole) == json_of(trade));
  for (std::size_t size = 0; size < whole.size(); ++size)
    CHECK_THROWS_AS(read_as<Trade>(schema, whole.substr(0, size)), mr::BadRecord);
  std::mt19937 random(1);
  int refused = 0;
  for (int turn = 0; turn < 3000; ++turn) {
    std::string bytes = whole;
    bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      turn % 2 == 0 ? read_as<Trade>(schema, bytes) : read_as<mr::Json>(schema, bytes);
    } catch (const mr::BadRecord&) {
      ++refused;
    }
  }
  CHECK(refused > 500);
}
