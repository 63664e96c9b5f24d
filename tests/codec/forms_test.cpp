#include "codec/samples.hpp"

using namespace samples;
using mr::Form;
using mr::Json;

namespace {

template <class T>
T read_row(const std::vector<std::string>& columns, const std::vector<std::string_view>& cells,
           const mr::Codec<T>& codec = mr::json<T>(), const mr::TextRules& rules = {}) {
  const mr::detail::CsvRow row{columns, cells};
  T value{};
  codec.read({.bytes = "the,row", .form = Form::row, .row = &row, .rules = &rules}, value);
  return value;
}

template <class T>
std::string by_default(const T& value, Form form) {
  return written(value, form, mr::default_codec<T>());
}

template <class T>
T from_default(std::string_view bytes, Form form) {
  return read(bytes, form, mr::default_codec<T>());
}

struct Flags {
  BOOST_HANA_DEFINE_STRUCT(Flags, (bool, on), (Side, side), (mr::Number, amount), (std::optional<Item>, item));
};

struct Boxed {
  Item item;
};

}  // namespace

template <>
struct mr::CodecOf<Boxed> {
  static std::string encode(const Boxed& boxed) { return written(boxed.item); }
  static Boxed decode(std::string_view bytes) { return {read<Item>(bytes)}; }
};

TEST_CASE("text is itself on a topic and on a line, and a string in JSON") {
  CHECK(by_default<std::string>("a \"b\"", Form::line) == "a \"b\"");
  CHECK(by_default<std::string>("a\nb", Form::bytes) == "a\nb");
  CHECK(by_default<std::string>("a\nb", Form::line) == R"("a\nb")");
  CHECK(by_default<std::string>("123", Form::json) == R"("123")");
  CHECK(by_default<std::string>("\xff", Form::json) == R"({"base64":"/w=="})");
  CHECK(from_default<std::string>("123", Form::json) == "123");
  CHECK(from_default<std::string>(R"("quoted")", Form::line) == R"("quoted")");
  CHECK(read_row({"a", "b"}, {"the", "row"}, mr::default_codec<std::string>()) == "the,row");
}

TEST_CASE("optional text that is absent is nothing, or null in JSON") {
  using Text = std::optional<std::string>;
  CHECK(by_default(Text(), Form::bytes).empty());
  CHECK(by_default(Text(), Form::json) == "null");
  CHECK(by_default(Text("null"), Form::json) == R"("null")");
  CHECK(from_default<Text>("null", Form::json) == Text());
  CHECK(from_default<Text>("null", Form::bytes) == Text("null"));
}

TEST_CASE("any bytes come back from every form, and take one line of a file") {
  using namespace std::string_view_literals;
  const std::array pieces{"\""sv, R"({"base64":")"sv, "/w=="sv, "\"}"sv, "\\n"sv, "\n"sv, "\xff"sv,
                          "1"sv,  "null"sv,           "[]"sv,   " "sv,   "{}"sv,  "\0"sv};
  CHECK(by_default(mr::Bytes{R"({"a":1})"}, Form::json) == R"({"a":1})");
  Random random(3);
  for (int round = 0; round < 5000; ++round) {
    const mr::Bytes bytes{random_mix(random, pieces, 4)};
    INFO(bytes.data);
    for (const Form form : {Form::bytes, Form::line, Form::json}) {
      const std::string text = by_default(bytes, form);
      REQUIRE(from_default<mr::Bytes>(text, form) == bytes);
      REQUIRE(from_default<std::string>(by_default(bytes.data, form), form) == bytes.data);
      if (form != Form::bytes) REQUIRE(text.find('\n') == std::string::npos);
    }
  }
}

TEST_CASE("big-endian integers are Kafka's on a topic and plain numbers in a file") {
  const auto codec = mr::big_endian<std::int32_t>();
  CHECK(written(-2, Form::bytes, codec) == "\xff\xff\xff\xfe");
  CHECK(read(std::string_view("\0\0\1\2", 4), Form::bytes, codec) == 258);
  CHECK(written(258, Form::line, codec) == "258");
  CHECK(read("258", Form::json, codec) == 258);
  CHECK(read_row({"n"}, {" 258 "}, codec) == 258);
  CHECK_THAT(fault_of([&] { read("12", Form::bytes, codec); }), ContainsSubstring("4 bytes, found 2"));
}

TEST_CASE("a user's codec works in every form, and what it throws is a bad record") {
  const auto hex =
      mr::custom_codec<int>([](int value) { return value == 255 ? "ff" : "0"; },
                            [](std::string_view text) { return std::stoi(std::string(text), nullptr, 16); });
  CHECK(written(255, Form::json, hex) == R"("ff")");
  CHECK(read(R"("ff")", Form::json, hex) == 255);
  CHECK_THROWS_AS(read("zz", Form::bytes, hex), mr::BadRecord);
  CHECK(by_default(Money{12, "EUR"}, Form::line) == "12 EUR");
}

TEST_CASE("a user's decoder may read JSON in the middle of a record") {
  const std::string text = R"([{"product_id":"a","quantity":1},{"product_id":"b","quantity":2}])";
  CHECK(written(read<std::vector<Boxed>>(text)) == text);
}

TEST_CASE("columns bind to fields by dotted path, in any order and case") {
  const auto codec = mr::json<mr::Event<Order>>();
  CHECK(std::vector(codec.columns().begin(), codec.columns().end()) ==
        std::vector<std::string>{"type", "occurred_at", "data.currency", "data.totalCents"});
  const auto event =
      read_row<mr::Event<Order>>({" Data.TotalCents ", "TYPE", "type", "other", "occurred_at", "data.currency",
                                  "data.items", "data.note", "data.rate", "metadata.user_id"},
                                 {" 17850.0 ", "loose", "exact", "?", " 1970-01-01 00:00:01 ", "",
                                  R"([{"product_id":"p","quantity":2}])", "", " ", ""});
  CHECK(event == mr::Event<Order>{.type = "exact",
                                  .occurred_at = mr::Time(std::chrono::seconds(1)),
                                  .data = {.total = 17850, .items = {{"p", 2}}}});
}

TEST_CASE("cells hold booleans, names, numbers and optional structs as spreadsheets write them") {
  const std::vector<std::string> columns{"on", "side", "amount", "item.product_id", "item.quantity"};
  const mr::TextRules commas({.decimal_comma = true});
  CHECK(written(read_row(columns, {"TRUE", "sell", "1,5", "007", "3,0"}, mr::json<Flags>(), commas)) ==
        R"({"on":true,"side":"sell","amount":1.5,"item":{"product_id":"007","quantity":3}})");
  CHECK(written(read_row<Flags>(columns, {"0", "buy", "02", "", ""})) ==
        R"({"on":false,"side":"buy","amount":2,"item":null})");
  CHECK_THAT(fault_of([&] { read_row<Flags>(columns, {"1", "buy", "1,5", "", ""}); }),
             ContainsSubstring("--decimal-comma"));
  CHECK(fault_of([&] { read_row<Flags>(columns, {"1", "buy", "2", "p", ""}); }) ==
        "field 'item.quantity': expected an integer, but the cell is empty");
}

TEST_CASE("a header that lacks a column, or has it twice, is refused") {
  CHECK(fault_of([] { read_row<Item>({"product_id", "qty"}, {"p", "1"}); }) ==
        R"(field 'quantity': there is no such column; the header has "product_id", "qty")");
  CHECK_THAT(fault_of([] { read_row<Item>({"product_id", "Quantity", "QUANTITY"}, {"p", "1", "2"}); }),
             ContainsSubstring("columns 2 and 3"));
}

TEST_CASE("a later header at the address of an earlier one is bound afresh") {
  std::vector<std::string> columns{"product_id", "quantity"};
  CHECK(read_row<Item>(columns, {"1", "2"}) == Item{"1", 2});
  std::swap(columns[0], columns[1]);
  CHECK(read_row<Item>(columns, {"1", "2"}) == Item{"2", 1});
}

TEST_CASE("a row is an object of strings to a Json, and entries to a map") {
  CHECK(read_row<Json>({"b", "a"}, {"007", ""}).dump() == R"({"b":"007","a":""})");
  CHECK(read_row<std::map<std::string, int>>({"b", "a"}, {"1", ""}) == std::map<std::string, int>{{"b", 1}});
}

TEST_CASE("a codec by way of Json reads lines and rows alike") {
  const auto codec = mr::json_codec<mr::Number>(
      {"fare"},
      [](const Json& value, const mr::TextRules& rules, mr::Number& into) {
        into = rules.number(value["fare"]).value();
      },
      [](const mr::Number& fare) { return Json::object({{"fare", fare}}); });
  CHECK(read(R"({"fare":2.5})", Form::line, codec) == mr::Number(2.5));
  CHECK(read_row({"id", "Fare"}, {"1", "2.5"}, codec) == mr::Number(2.5));
  CHECK(written(mr::Number(2.5), Form::json, codec) == R"({"fare":2.5})");
  CHECK_THROWS_AS(read(R"({"fare":null})", Form::line, codec), mr::BadRecord);
  CHECK_THAT(fault_of([&] { read_row({"id"}, {"1"}, codec); }), ContainsSubstring("no such column"));
}
