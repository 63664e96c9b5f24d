#include <cmath>
#include <limits>

#include <millrace/codec/events/change.hpp>
#include <millrace/codec/json/json_shape.hpp>
#include <millrace/codec/reflect/fully_declared.hpp>

#include "codec/samples.hpp"

using namespace samples;
using mr::Json;

namespace {

using Micros = std::chrono::sys_time<std::chrono::microseconds>;
using Nanos = std::chrono::sys_time<std::chrono::nanoseconds>;

struct Sale {
  std::optional<std::int64_t> customer;
  std::optional<std::string> title;
  std::optional<double> weight;
  std::optional<std::int64_t> price;
};

struct Tick {
  BOOST_HANA_DEFINE_STRUCT(Tick, (std::optional<int>, t), (std::optional<int>, T));
};

struct Enveloped {
  BOOST_HANA_DEFINE_STRUCT(Enveloped, (Item, payload));
};

struct Dated {
  BOOST_HANA_DEFINE_STRUCT(Dated, (mr::Time, day), (double, price));
};

struct Partial {
  int shown = 0;
  int hidden = 0;
};

}  // namespace

BOOST_HANA_ADAPT_STRUCT(Sale, customer, title, weight, price);
BOOST_HANA_ADAPT_STRUCT(Partial, shown);
template <>
inline constexpr auto mr::field_rules<Sale> = std::tuple{
    mr::renamed(&Sale::customer, "customerId"), mr::aliased(&Sale::title, "name"), mr::decimal(&Sale::price, 10, 2)};

namespace {

template <class T>
using Culprit = decltype(mr::detail::find_type<mr::detail::IsPartlyDeclared>(mr::detail::TypeList<T>{},
                                                                             mr::detail::TypeList<>{}))::type;
static_assert(std::is_same_v<Culprit<mr::Event<std::vector<Partial>>>, Partial>);
static_assert(std::is_void_v<Culprit<mr::Event<Everything>>>);

/// Returns the value as JSON, or the reason why it is refused. The first read uses the full reader, and later reads may
/// use the learned shape.
template <class T>
std::string copied(std::string_view text, const mr::TextRules& rules = {}) {
  std::array<std::string, 3> outcomes;
  for (std::string& outcome : outcomes) {
    T value{};
    outcome = fault_of([&] { mr::json<T>().read({.bytes = text, .rules = &rules}, value); });
    if (outcome == "accepted") outcome = written(value);
  }
  CHECK(outcomes.front() == outcomes.back());
  T value{};
  if (fault_of([&] { mr::json<T>().read({.bytes = text, .rules = &rules}, value); }) != "accepted") return outcomes[0];
  if (const auto shape = mr::detail::JsonShape::learn(mr::detail::type_of<T>(), text)) {
    T by_shape{};
    CHECK(shape->read(text, rules, &by_shape));
    CHECK(written(by_shape) == outcomes[0]);
  }
  return outcomes[0];
}

template <class T>
std::string copied_row(const std::vector<std::string>& columns, const std::vector<std::string_view>& cells) {
  const mr::detail::CsvRow row{columns, cells};
  T value{};
  const std::string fault = fault_of([&] { mr::json<T>().read({.form = mr::Form::row, .row = &row}, value); });
  return fault == "accepted" ? written(value) : fault;
}

}  // namespace

TEST_CASE("a name finds its member in JSON as in CSV, by any case or an alias") {
  const std::string expected = R"({"customerId":7,"title":"a","weight":null,"price":null})";
  CHECK(copied<Sale>(R"({"CustomerID":7,"other":[{}]," Name ":"a"})") == expected);
  CHECK(copied_row<Sale>({"CustomerID", "other", " Name "}, {"7", "", "a"}) == expected);
  CHECK(copied<Enveloped>(R"({"Payload":{"QUANTITY":1,"product_id":"p"}})") ==
        R"({"payload":{"product_id":"p","quantity":1}})");
}

TEST_CASE("an exact name wins, and is never taken for another member") {
  const std::string expected = R"({"customerId":7,"title":"a","weight":null,"price":null})";
  const std::string text = R"({"CUSTOMERID":"x","name":[],"customerId":7,"title":"a","Title":1})";
  CHECK(copied<Sale>(text) == expected);
  CHECK(mr::detail::JsonShape::learn(mr::detail::type_of<Sale>(), text));
  CHECK(copied<Tick>(R"({"t":1})") == R"({"t":1,"T":null})");
  CHECK(copied_row<Tick>({"t"}, {"1"}) == R"({"t":1,"T":null})");
}

TEST_CASE("two inexact names for one member are refused") {
  CHECK_THAT(copied<Sale>(R"({"CustomerID":7,"customerid":8})"), ContainsSubstring("not the only one"));
  CHECK_THAT(copied_row<Sale>({"CustomerID", "customerid"}, {"7", "8"}), ContainsSubstring("columns 1 and 2"));
}

TEST_CASE("Kafka Connect's wrapper is opened, unless the type reads it itself") {
  const auto wrapped = [](const std::string& payload) {
    return R"( { "schema": {"type":"struct","fields":[]}, "payload" : )" + payload + " } ";
  };
  CHECK(copied<Sale>(wrapped(R"({"customerId":1,"title":"a\n"})")) ==
        R"({"customerId":1,"title":"a\n","weight":null,"price":null})");
  const std::string item = R"({"product_id":"p","quantity":2})";
  CHECK(written(read<Item>(wrapped(item))) == item);
  CHECK(written(read<Item>(R"({"payload":)" + item + R"(,"schema":null})")) == item);
  CHECK(read<std::int64_t>(wrapped("7")) == 7);
  CHECK(read<std::string>(wrapped(R"("k")")) == "k");
  CHECK_FALSE(read<std::optional<Item>>(wrapped("null")).has_value());
  CHECK(read<Enveloped>(wrapped(item)).payload.quantity == 2);
  CHECK(read<Json>(wrapped(item)).size() == 2);
}

TEST_CASE("a wrapper's schema says how its dates and decimals are read") {
  const auto dated =
      read<Dated>(R"({"schema":{"type":"struct","fields":[{"field":"day","name":"org.apache.kafka.connect.data.Date"},)"
                  R"({"field":"price","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}}]},)"
                  R"("payload":{"day":19675,"price":"BOI="}})");
  CHECK(written(dated) == R"({"day":"2023-11-14T00:00:00.000Z","price":12.5})");
}

TEST_CASE("a changed row that has none of the declared columns is bad") {
  const auto codec = mr::default_codec<mr::Change<Sale>>();
  CHECK_THAT(fault_of([&] { read(R"({"op":"c","after":{"id":1}})", mr::Form::bytes, codec); }),
             ContainsSubstring("none of those that Sale declares"));
}

TEST_CASE("a record that has fields but none of the declared ones is bad") {
  const auto says_so = ContainsSubstring(R"(that Sale declares: "customerId", "title")");
  CHECK_THAT(copied<Sale>(R"({"id":1})"), says_so);
  CHECK_THAT(copied<Sale>(R"({"payload":{"title":"a"}})"), says_so);
  CHECK_THAT(copied<Sale>(R"({"schema":{},"payload":{"id":1}})"), says_so);
  CHECK_THAT(copied_row<Sale>({"id", "x"}, {"1", "2"}), says_so);
  for (const char* text : {"{}", R"({"id":1,"title":null})"}) CHECK(copied<Sale>(text) == written(Sale()));
  CHECK(read<std::vector<Sale>>(R"([{"id":1}])").size() == 1);
}

TEST_CASE("a time keeps every digit that its member can hold") {
  CHECK(copied<Micros>(R"("2026-04-10T14:23:11.471002Z")") == R"("2026-04-10T14:23:11.471002Z")");
  CHECK(copied<Micros>(R"("2026-04-10 16:23:11.4710029+02:00")") == R"("2026-04-10T14:23:11.471002Z")");
  CHECK(copied<Micros>(R"("2026-04-10T14:23:11.471Z")") == R"("2026-04-10T14:23:11.471Z")");
  CHECK(copied<Nanos>(R"("1969-12-31T23:59:59.999999001Z")") == R"("1969-12-31T23:59:59.999999001Z")");
  CHECK(copied<Nanos>(R"("2016-12-31T23:59:60.0001Z")") == R"("2016-12-31T23:59:59.999999999Z")");
  CHECK(copied_row<Micros>({"at"}, {"2026-04-10 14:23:11.471002"}) == R"("2026-04-10T14:23:11.471002Z")");
  CHECK(written(read<Micros>("1775830991471.002")) == R"("2026-04-10T14:23:11.471002Z")");
  CHECK(copied<Micros>("1775830991471002", mr::TextRules({.time_format = "epoch-micros"})) ==
        R"("2026-04-10T14:23:11.471002Z")");
  CHECK(copied<Nanos>(R"("-1")", mr::TextRules({.time_format = "epoch-nanos"})) ==
        R"("1969-12-31T23:59:59.999999999Z")");
  CHECK(copied<Nanos>(R"("10.04.2026 16:23:11.471002003")", mr::TextRules({"%d.%m.%Y %T", "Europe/Berlin"})) ==
        R"("2026-04-10T14:23:11.471002003Z")");
  CHECK_THAT(copied<Nanos>(R"("2300-01-01T00:00:00Z")"), ContainsSubstring("does not fit"));

  using Video = std::chrono::sys_time<std::chrono::duration<std::int64_t, std::ratio<1, 90'000>>>;
  Random random(5);
  for (int round = 0; round < 500; ++round) {
    const Nanos nanos{Nanos::duration(random_integer(random))};
    REQUIRE(read<Nanos>(written(nanos)) == nanos);
    const Video video{Video::duration(random_integer(random))};
    REQUIRE(read<Video>(written(video)) == video);
  }
}

TEST_CASE("a number in a string is read exactly") {
  CHECK(copied<Sale>(R"({"customerId":"9007199254740993","weight":"12.50","price":"12.50"})") ==
        R"({"customerId":9007199254740993,"title":null,"weight":12.5,"price":1250})");
  CHECK(read<Sale>(R"({"price":"-13"})").price == -1300);
  CHECK_THAT(copied<Sale>(R"({"price":"12.505"})"), ContainsSubstring("at most 2 digits after the point"));
  CHECK_THAT(copied<Sale>(R"({"customerId":"1.5"})"), ContainsSubstring("expected an integer"));
  CHECK_THAT(copied<Sale>(R"({"customerId":""})"), ContainsSubstring("expected an integer"));
  CHECK_THAT(copied<Sale>(R"({"weight":"1,5"})"), ContainsSubstring("--decimal-comma"));
  CHECK(read<mr::Number>(R"("9007199254740993")") == mr::Number(std::int64_t{9007199254740993}));
  CHECK(read<mr::Number>(R"("0.5")") == mr::Number(0.5));
  CHECK(read<std::variant<int, std::string>>(R"("12")").index() == 1);
  CHECK(read<std::variant<int, Json>>(R"("12")").index() == 1);
}

TEST_CASE("outside a string a decimal is its digits, and a point is refused") {
  CHECK(copied<Sale>(R"({"price":1250})") == written(Sale{.price = 1250}));
  CHECK_THAT(copied<Sale>(R"({"price":12.00})"), ContainsSubstring("without a point"));
  CHECK_THAT(copied_row<Sale>({"price"}, {"12.00"}), ContainsSubstring("without a point"));
  const auto shape = mr::detail::JsonShape::learn(mr::detail::type_of<Sale>(), R"({"price":1250})");
  Sale sale;
  CHECK_FALSE(shape.value().read(R"({"price":12.00})", mr::TextRules(), &sale));
}

TEST_CASE("NaN and the infinities come back from JSON") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  CHECK(written(std::vector{infinity, -infinity}) == R"(["Infinity","-Infinity"])");
  CHECK(copied<std::vector<float>>(R"(["Infinity","-Infinity","NaN"])") == R"(["Infinity","-Infinity","NaN"])");
  CHECK(std::isnan(read<Sale>(written(Sale{.weight = std::nan("")})).weight.value()));
  CHECK(Json::parse(Json(-infinity).dump()).as_double() == -infinity);
  CHECK_THROWS_AS(read<int>(R"("NaN")"), mr::BadRecord);
}
