#include <chrono>
#include <map>
#include <string>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/codec/events/change.hpp>

namespace mr = millrace;
using namespace std::chrono_literals;
using Catch::Matchers::ContainsSubstring;

namespace debezium {

using Micros = std::chrono::sys_time<std::chrono::microseconds>;

struct Columns {
  std::optional<std::chrono::sys_days> day;
  std::optional<mr::Time> at;
  std::optional<Micros> fine;
  std::optional<std::chrono::seconds> opens;
  std::optional<std::int64_t> cents;
  std::optional<std::int64_t> count;
  std::optional<double> real;
  std::optional<std::string> text;
  std::optional<mr::Bytes> blob;
  std::optional<std::vector<std::string>> words;
  std::optional<std::vector<int>> numbers;
  std::optional<std::vector<std::chrono::sys_days>> days;
  std::optional<std::map<std::string, std::string>> pairs;
};

struct Note {
  std::int64_t id = 0;
  std::string body;
  std::int64_t likes = 0;
};

}  // namespace debezium

using debezium::Columns;
using debezium::Note;
BOOST_HANA_ADAPT_STRUCT(Columns, day, at, fine, opens, cents, count, real, text, blob, words, numbers, days, pairs);
BOOST_HANA_ADAPT_STRUCT(Note, id, body, likes);
template <>
inline constexpr auto mr::field_rules<Columns> = std::tuple{mr::decimal(&Columns::cents, 10, 2)};

namespace {

constexpr std::chrono::sys_days day_19675{std::chrono::days(19'675)};

template <class Row>
mr::Change<Row> change_in(const std::string& bytes, const char* key = nullptr) {
  const mr::Payload key_payload{.bytes = key != nullptr ? key : ""};
  mr::Change<Row> change{.unavailable = {"stale"}};
  mr::default_codec<mr::Change<Row>>().read({.bytes = bytes, .key = key != nullptr ? &key_payload : nullptr}, change);
  return change;
}

// A row of one column. `schema` holds the members of that column's schema; without it there is no wrapper.
Columns column(const std::string& name, const std::string& value, const std::string& schema = "") {
  std::string bytes = R"({"op":"c","ts_ms":1,"after":{")" + name + "\":" + value + "}}";
  if (!schema.empty()) {
    bytes = R"({"schema":{"type":"struct","fields":[{"field":"after","fields":[{"field":")" + name + "\"," + schema +
            R"(}]}]},"payload":)" + bytes + "}";
  }
  return *change_in<Columns>(bytes).after;
}

std::string debezium_type(const std::string& name) { return R"("name":"io.debezium.time.)" + name + '"'; }

template <class K>
K key_in(std::string_view bytes) {
  K key{};
  mr::change_key_codec<K>().read({.bytes = bytes}, key);
  return key;
}

}  // namespace

TEST_CASE("Dates and times are read by the logical types of the wrapper") {
  CHECK(column("day", "19675", debezium_type("Date")).day == day_19675);
  CHECK(column("at", "19675", R"("name":"org.apache.kafka.connect.data.Date")").at == day_19675);
  CHECK(column("at", "1699920000471002", debezium_type("MicroTimestamp")).at == day_19675 + 471ms);
  CHECK(column("at", "1699920000471002003", debezium_type("NanoTimestamp")).at == day_19675 + 471ms);
  CHECK(column("fine", "1699920000471002", debezium_type("MicroTimestamp")).fine == day_19675 + 471002us);
  CHECK(column("fine", "5", debezium_type("Timestamp")).fine == debezium::Micros(5ms));
  CHECK(column("opens", "32400000000", debezium_type("MicroTime")).opens == 9h);
  CHECK(column("days", "[19675]", R"("items":{)" + debezium_type("Date") + "}").days == std::vector{day_19675});
  CHECK(column("count", "19675", debezium_type("Date")).count == 19'675);
  CHECK_THROWS_WITH(column("at", "32400000000", debezium_type("MicroTime")), ContainsSubstring("'after.at'"));
}

TEST_CASE("Without a wrapper a time is in its member's unit, and is refused where that is unlikely") {
  CHECK(column("day", "19675").day == day_19675);
  CHECK(column("day", R"("2023-11-14Z")").day == day_19675);
  CHECK(column("at", "1699920000471").at == day_19675 + 471ms);
  CHECK(column("at", "-86400000000").at == mr::Time(-24h * 1000));
  CHECK(column("fine", "1699920000471000").fine == day_19675 + 471ms);
  for (const auto& [name, value] :
       {std::pair("at", "19675"), {"at", "1699920000471002"}, {"fine", "1699920000471"}, {"day", "1699920000471"}}) {
    CHECK_THROWS_WITH(column(name, value), ContainsSubstring("nothing gives the unit"));
  }
}

TEST_CASE("A decimal is read by its schema's scale, by its own, or by its member's") {
  const auto scale = [](const std::string& places) {
    return R"("name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":")" + places + "\"}";
  };
  CHECK(column("cents", R"("BOI=")", scale("2")).cents == 1250);
  CHECK(column("cents", R"("BOI=")", scale("1")).cents == 12'500);
  CHECK(column("cents", "12", scale("0")).cents == 1200);
  CHECK(column("count", R"("BOI=")", scale("-1")).count == 12'500);
  CHECK(column("real", R"("+x4=")", scale("2")).real == -12.5);
  CHECK(column("text", R"("BOI=")", scale("2")).text == "12.50");
  CHECK(column("real", R"({"scale":3,"value":"BOI="})").real == 1.25);
  CHECK(column("cents", R"("BOI=")").cents == 1250);
  CHECK(column("cents", R"("12.50")").cents == 1250);
  CHECK(column("cents", "12.0").cents == 1200);
  CHECK(column("real", R"("12.50")").real == 12.5);
  CHECK_THROWS_WITH(column("real", R"("BOI=")"), ContainsSubstring("nothing gives its scale"));
  CHECK_THROWS_WITH(column("cents", R"("1200")"), ContainsSubstring("may also be one in digits"));
  CHECK_THROWS_WITH(column("count", R"("BOI=")", scale("2")), ContainsSubstring("digits after the point"));
}

TEST_CASE("A placeholder of any type makes its column unavailable") {
  const auto [name, value] = GENERATE(table<std::string, std::string>(
      {{"text", R"("__debezium_unavailable_value")"},
       {"blob", R"("X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==")"},
       {"words", R"(["__debezium_unavailable_value"])"},
       {"words", R"(["b68a35a7-17ad-35b3-af2a-ae46edb4545a"])"},
       {"pairs", R"({"__debezium_unavailable_value":"__debezium_unavailable_value"})"},
       {"numbers",
        "[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,108,117,101]"}}));
  const auto change =
      change_in<Columns>(R"({"op":"u","ts_ms":1,"after":{"count":1,"other":"__debezium_unavailable_value",")" + name +
                         "\":" + value + "}}");
  CHECK(change.unavailable == std::vector{name});
  const Columns& row = *change.after;
  CHECK((row.count == 1 && !row.text && !row.blob && !row.words && !row.numbers && !row.pairs));

  std::string written;
  mr::default_codec<mr::Change<Columns>>().write(change, mr::Form::bytes, written);
  CHECK(change_in<Columns>(written).unavailable == change.unavailable);
}

TEST_CASE("An old row is kept, and its columns that may not have been logged are named") {
  using Names = std::vector<std::string>;
  const auto unlogged = [](const std::string& connector, const std::string& row, const char* key) {
    const auto change =
        change_in<Note>(R"({"op":"d","source":{"connector":")" + connector + R"("},"before":)" + row + "}", key);
    CHECK(change.before.value().id == 7);
    return change.unavailable;
  };
  const Names both{"before.body", "before.likes"};
  CHECK(unlogged("postgresql", R"({"id":7,"body":"","likes":0})", R"({"id":7})") == both);
  CHECK(unlogged("postgresql", R"({"id":7,"body":"","likes":0,"at":"1970-01-01T00:00:00.000000Z"})", nullptr) == both);
  CHECK(unlogged("postgresql", R"({"id":7,"body":"b","likes":0})", R"({"id":7,"body":"b"})") == Names{"before.likes"});
  CHECK(unlogged("oracle", R"({"id":7,"body":"__debezium_unavailable_value","likes":2})", R"({"id":7})") ==
        Names{"before.body"});
  CHECK(unlogged("postgresql", R"({"id":7,"body":"b","likes":0})", R"({"id":7})").empty());
  CHECK(unlogged("mysql", R"({"id":7,"body":"","likes":0})", R"({"id":7})").empty());
  CHECK(change_in<Note>(R"({"schema":{"fields":[{"field":"before","fields":[{"field":"body","default":"new"}]}]},)"
                        R"("payload":{"op":"d","before":{"id":7,"body":"new","likes":0}}})",
                        R"({"id":7})")
            .unavailable == both);
}

TEST_CASE("A new row needs one of the declared fields, and an old row does not") {
  CHECK(change_in<Columns>(R"({"op":"d","before":{"id":7}})").before.has_value());
  CHECK_THROWS_WITH(change_in<Columns>(R"({"op":"c","after":{"id":7}})"),
                    ContainsSubstring("'after'") && ContainsSubstring("none of those"));
}

TEST_CASE("A plain row in the wrapper is read by its logical types") {
  Columns row;
  mr::default_codec<Columns>().read(
      {.bytes =
           R"({"schema":{"fields":[{"field":"at","name":"io.debezium.time.Date"},{"field":"cents","type":"double"}]},)"
           R"("payload":{"at":19675,"cents":12}})"},
      row);
  CHECK(row.at == day_19675);
  CHECK(row.cents == 1200);
}

TEST_CASE("A payload is read without its schema") {
  CHECK(change_in<Note>(R"({"payload":{"op":"c","after":{"id":1,"body":"b","likes":2}}})").after->likes == 2);
  CHECK(change_in<Note>(R"({"payload":null})").op == mr::ChangeKind::tombstone);
  CHECK(key_in<int>(R"({"payload":{"id":7}})") == 7);
  CHECK(key_in<int>(R"({"payload":7})") == 7);
}

TEST_CASE("MongoDB's documents and keys are read from their extended JSON") {
  const mr::Json change = mr::Json::object(
      {{"op", "c"},
       {"source", mr::Json::object({{"connector", "mongodb"}, {"collection", "notes"}})},
       {"after", R"({"text": {"$oid": "65f0"}, "count": {"$numberLong": "9007199254740993"}, "at": {"$date": 5},)"
                 R"("cents": {"$numberDecimal": "12"}, "blob": {"$binary": "aGk=", "$type": "00"},)"
                 R"("numbers": [{"$numberInt": "4"}], "day": {"$date": {"$numberLong": "1699920000000"}}})"}});
  const auto read = change_in<Columns>(change.dump());
  CHECK(read.table == "notes");
  CHECK(read.after->text == "65f0");
  CHECK(read.after->count == 9'007'199'254'740'993);
  CHECK(read.after->at == mr::Time(5ms));
  CHECK(read.after->cents == 1200);
  CHECK(read.after->blob->data == "hi");
  CHECK(read.after->numbers == std::vector{4});
  CHECK(read.after->day == day_19675);
  CHECK((*change_in<mr::Json>(change.dump()).after)["count"].as_integer() == 9'007'199'254'740'993);

  CHECK(key_in<std::string>(R"({"id":"{\"$oid\": \"65f0\"}"})") == "65f0");
  CHECK(key_in<std::string>(R"({"id":"\"ann\""})") == "ann");
  CHECK(key_in<int>(R"({"id":"1004"})") == 1004);
  CHECK_THROWS_WITH(change_in<Note>(R"({"op":"u","source":{"connector":"mongodb"},"after":null})"),
                    ContainsSubstring("capture.mode"));
}

TEST_CASE("A key's columns have the same encodings as a row's") {
  CHECK(key_in<std::chrono::sys_days>(R"({"day":19675})") == day_19675);
}

TEST_CASE("A string in a key keeps the text of a decimal column") {
  const std::string schema = R"({"schema":{"fields":[{"field":"text","name":"org.apache.kafka.connect.data.Decimal",)"
                             R"("parameters":{"scale":"0"}}]},"payload":{"text":"AQ=="}})";
  CHECK(key_in<std::string>(schema) == "AQ==");
  CHECK(key_in<Columns>(schema).text == "AQ==");
  CHECK(key_in<int>(schema) == 1);
  CHECK(key_in<std::string>(R"({"id":{"scale":0,"value":"AQ=="}})") == R"({"scale":0,"value":"AQ=="})");
}
