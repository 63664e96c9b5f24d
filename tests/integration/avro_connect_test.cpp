// Avro's unions by way of JSON, and the Avro that Kafka Connect writes.
#include <chrono>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/avro.hpp>
#include <millrace/codec/binary/wire.hpp>
#include <millrace/codec/events/change.hpp>
#include <millrace/codec/schema/schema_format.hpp>
#include <millrace/connectors/schema_registry/avro/dynamic.hpp>

namespace mr = millrace;
using namespace std::chrono_literals;
using Catch::Matchers::ContainsSubstring;

struct Delivery {
  std::optional<std::chrono::sys_days> day;
  std::optional<mr::Time> at;
  std::optional<std::chrono::minutes> slot;
  std::optional<std::int64_t> cents;
  std::optional<std::int64_t> raw;
};
BOOST_HANA_ADAPT_STRUCT(Delivery, day, at, slot, cents, raw);
template <>
inline constexpr auto mr::field_rules<Delivery> = std::tuple{mr::decimal(&Delivery::cents, 10, 2)};

struct Spot {
  std::int64_t x = 0;
};
BOOST_HANA_ADAPT_STRUCT(Spot, x);

namespace {

constexpr std::chrono::sys_days delivery_day{std::chrono::days(19'675)};

const std::string delivery_schema = R"({"type": "record", "name": "Value", "fields": [
  {"name": "day", "type": {"type": "int", "connect.name": "io.debezium.time.Date"}},
  {"name": "at", "type": ["null", {"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"}]},
  {"name": "slot", "type": {"type": "long", "connect.name": "io.debezium.time.MicroTime"}},
  {"name": "cents", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 0}},
  {"name": "raw", "type": {"type": "int", "connect.name": "io.debezium.time.Date"}}]})";
const std::string delivery_json = R"({"day":19675,"at":1699920000471002,"slot":32400000000,"cents":12,"raw":19675})";

const std::string spot_schema = R"({"type": "record", "name": "Spot", "fields": [{"name": "x", "type": "long"}]})";
const std::string map_schema = R"({"type": "map", "values": "long"})";

std::string avro_bytes(const std::string& schema, const std::string& json) {
  std::string bytes;
  mr::detail::avro::from_json(mr::detail::avro::Tree(schema).root(), mr::Json::parse(json), bytes);
  return bytes;
}

// Reads a value from a container file, which needs no registry.
template <class T>
T read_from_file(const mr::Codec<T>& codec, const std::string& schema, const std::string& body,
                 const mr::TextRules* rules = nullptr) {
  using mr::detail::avro::append_text;
  const std::string marker(16, 'm');
  std::string file = "Obj\x01\x02";
  append_text("avro.schema", file);
  append_text(schema, file);
  append_text(body, file += '\0' + marker + '\x02');
  const auto cutter = dynamic_cast<const mr::detail::SchemaFormat&>(*codec.format()).cutter();
  cutter->feed(file + marker);
  const auto cut = cutter->next();
  const std::string framed = std::string(cut.prefix).append(cut.bytes);
  T value{};
  codec.read({.bytes = framed, .rules = rules}, value);
  return value;
}

Delivery delivery_of(const std::string& field, const std::string& type, const std::string& value,
                     const mr::TextRules* rules = nullptr) {
  const std::string schema =
      R"({"type":"record","name":"R","fields":[{"name":")" + field + R"(","type":)" + type + "}]}";
  return read_from_file(mr::avro<Delivery>(), schema, avro_bytes(schema, "{\"" + field + "\":" + value + "}"), rules);
}

}  // namespace

TEST_CASE("A union that is read and written as JSON keeps its writer's branch") {
  const std::string typed = R"({"type": "record", "name": "Typed", "fields": [{"name": "type", "type": "string"}]})";
  const auto [first, second, value] = GENERATE_COPY(table<std::string, std::string, std::string>(
      {{spot_schema, map_schema, R"({"x":7})"},
       {map_schema, spot_schema, R"({"x":7})"},
       {spot_schema, map_schema, R"({"y":7})"},
       {R"("long")", map_schema, R"({"long":7})"},
       {spot_schema, typed, R"({"type":"Spot"})"},
       {R"("bytes")", R"("string")", R"("abcd")"},
       {R"("string")", R"("bytes")", R"("abcd")"},
       {R"("string")", R"({"type": "int", "logicalType": "date"})", "19675"},
       {R"("float")", R"("double")", "0.123456789012"},
       {R"("double")", R"("string")", R"("NaN")"},
       {R"("double")", R"("long")", "9007199254740993"}}));
  const std::string schema = "[" + first + "," + second + "]";
  const std::string body = '\x02' + avro_bytes(second, value);
  const auto codec = mr::avro_with_schema(schema);
  std::string written;
  codec.write(read_from_file(codec, schema, body), mr::Form::bytes, written);
  CAPTURE(schema, value);
  CHECK(written.substr(5) == body);
}

TEST_CASE("A record that shares its union with a map is read as the struct") {
  using Place = std::variant<std::map<std::string, std::int64_t>, Spot>;
  const std::string schema = "[" + map_schema + "," + spot_schema + "]";
  for (const auto& codec : {mr::avro<Place>(), mr::or_avro(mr::json<Place>())}) {
    CHECK(read_from_file(codec, schema, '\0' + avro_bytes(map_schema, R"({"x":7})")).index() == 0);
    CHECK(read_from_file(codec, schema, '\x02' + avro_bytes(spot_schema, R"({"x":7})")).index() == 1);
  }
}

TEST_CASE("Kafka Connect's logical types give the units of a row and of a change") {
  const std::string envelope = R"({"type": "record", "name": "Envelope", "fields": [{"name": "op", "type": "string"},
    {"name": "after", "type": ["null", )" +
                               delivery_schema + "]}]}";
  const Delivery row =
      read_from_file(mr::avro<Delivery>(), delivery_schema, avro_bytes(delivery_schema, delivery_json));
  const auto change = read_from_file(mr::or_avro(mr::default_codec<mr::Change<Delivery>>()), envelope,
                                     avro_bytes(envelope, R"({"op":"c","after":)" + delivery_json + "}"));
  for (const Delivery& each : {row, *change.after}) {
    CHECK(each.day == delivery_day);
    CHECK(each.at == delivery_day + 471ms);
    CHECK(each.slot == 9h);
    CHECK(each.cents == 1200);
    CHECK(each.raw == 19'675);
  }
}

TEST_CASE("A number without a unit is a time only where that is a likely one") {
  CHECK(delivery_of("at", R"("long")", "1699920000471").at == delivery_day + 471ms);
  CHECK(delivery_of("day", R"("long")", "1699920000471").day == delivery_day);
  CHECK(delivery_of("day", R"("int")", "19675").day == delivery_day);
  CHECK_THROWS_WITH(delivery_of("at", R"("long")", "1699920000"), ContainsSubstring("no unit"));
  CHECK_THROWS_WITH(delivery_of("at", R"("long")", "1699920000471002"), ContainsSubstring("no unit"));
  CHECK_THROWS_WITH(delivery_of("at", R"({"type":"int","logicalType":"time-millis"})", "5"),
                    ContainsSubstring("expected a time"));
}

TEST_CASE("A number without a unit is in that of the time format") {
  const mr::TextRules millis({.time_format = "epoch-millis"});
  const mr::TextRules seconds({.time_format = "epoch-seconds"});
  CHECK(delivery_of("at", R"("long")", "5", &millis).at == mr::Time(5ms));
  CHECK(delivery_of("at", R"("long")", "1699920000", &seconds).at == delivery_day);
  CHECK(delivery_of("day", R"("int")", "19675", &millis).day == delivery_day);
}

TEST_CASE("A change's decimal that comes as a whole double keeps its value") {
  const std::string envelope = R"({"type": "record", "name": "Envelope", "fields": [{"name": "op", "type": "string"},
    {"name": "after", "type": {"type": "record", "name": "Value", "fields": [
      {"name": "cents", "type": ["null", "double"]}]}}]})";
  const auto change = read_from_file(mr::or_avro(mr::default_codec<mr::Change<Delivery>>()), envelope,
                                     avro_bytes(envelope, R"({"op":"c","after":{"cents":12.0}})"));
  CHECK(change.after.value().cents == 1200);
}

TEST_CASE("Avro's fields are matched as JSON's are") {
  CHECK(delivery_of("RAW", R"("long")", "3").raw == 3);
  CHECK_THROWS_WITH(delivery_of("other", R"("long")", "3"), ContainsSubstring("none of those that Delivery declares"));
}
