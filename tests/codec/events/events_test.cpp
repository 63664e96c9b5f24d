#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/codec/events/change.hpp>
#include <millrace/codec/events/event.hpp>

namespace mr = millrace;
using Catch::Matchers::ContainsSubstring;

namespace events {

enum class Size { small, large };
struct Placed {
  std::int64_t cents = 0;
  std::optional<Size> size;
  friend bool operator==(const Placed&, const Placed&) = default;
};
struct PaidV1 {
  std::int32_t euros = 0;
};
struct PaidV2 {
  std::int64_t cents = 0;
};
struct Paid {
  std::int64_t cents = 0;
  std::string currency;
};
struct Email {
  std::string new_email;
};
struct Remark {
  std::optional<std::string> text;
};
struct Article {
  std::int32_t id = 0;
  std::string name;
};

}  // namespace events

using namespace events;
template <>
inline constexpr auto mr::enum_names<Size> = std::array{"small", "large"};
BOOST_HANA_ADAPT_STRUCT(Placed, cents, size);
BOOST_HANA_ADAPT_STRUCT(PaidV1, euros);
BOOST_HANA_ADAPT_STRUCT(PaidV2, cents);
BOOST_HANA_ADAPT_STRUCT(Paid, cents, currency);
BOOST_HANA_ADAPT_STRUCT(Email, new_email);
BOOST_HANA_ADAPT_STRUCT(Remark, text);
BOOST_HANA_ADAPT_STRUCT(Article, id, name);
template <>
inline constexpr std::string_view mr::type_tag<Email> = "mail.v1.changed";
template <>
inline constexpr std::string_view mr::type_tag<Article> = "article.v2";
template <>
inline constexpr auto mr::upcasters<Paid> =
    std::tuple{mr::from_version<1>([](const PaidV1& old) { return PaidV2{std::int64_t{100} * old.euros}; }),
               mr::from_version<2>([](PaidV2 old) { return Paid{old.cents, "EUR"}; })};

namespace {

using Either = mr::Event<std::variant<Placed, Paid>>;
const mr::Time kafka_time(mr::Duration(77));

template <class T>
T decoded(std::string_view bytes, const std::vector<mr::Header>& list = {},
          const mr::Codec<T>& codec = mr::default_codec<T>()) {
  const mr::Headers headers(list);
  T value{};
  codec.read({.bytes = bytes, .headers = &headers, .timestamp = &kafka_time}, value);
  return value;
}

std::string paid(const std::string& type, const std::string& version, const std::string& data) {
  return R"({"type":")" + type + R"(","version":)" + version + R"(,"occurred_at":5,"data":)" + data + "}";
}

}  // namespace

TEST_CASE("One event reads the same from every envelope, in whatever order they come") {
  const std::vector<std::pair<std::string, std::vector<mr::Header>>> forms{
      {R"({"id":"e","type":"Placed","version":2,"occurred_at":"1970-01-01T00:00:01Z","aggregate_id":"a",)"
       R"("data":{"cents":3},"metadata":{"correlation_id":"c","source":"shop"}})",
       {}},
      {R"({"event_id":"e","event_type":"Placed","occurred_at":1000,"producer":"shop","schema_version":"2.0",)"
       R"("aggregate_id":"a","correlation_id":"c","payload":{"cents":3}})",
       {}},
      {R"({"specversion":"1.0","id":"e","type":"Placed","source":"shop","subject":"a","dataversion":2,)"
       R"("time":"1970-01-01T01:00:01+01:00","correlationid":"c","data":{"cents":3}})",
       {}},
      {R"({"specversion":"1.0","id":"e","type":"Placed","source":"shop","subject":"a","dataversion":2,)"
       R"("time":"1970-01-01T00:00:01Z","correlationid":"c","data_base64":"eyJjZW50cyI6M30="})",
       {}},
      {R"({"cents":3})",
       {{"ce_specversion", "1.0"},
        {"ce_id", "e"},
        {"ce_type", "Placed"},
        {"ce_source", "shop"},
        {"ce_subject", "a"},
        {"ce_time", "1970-01-01T00:00:01Z"},
        {"ce_correlationid", "c"},
        {"ce_dataversion", "2"}}}};
  const mr::Event<Placed> expected{
      "e", "Placed", 2, mr::Time(mr::Duration(1000)), "a", {3}, mr::EventMetadata{"c", "", "", "shop"}};
  for (const auto& first : forms) {
    for (const auto& [bytes, headers] : {first, forms[0], first, first}) {
      CAPTURE(bytes);
      CHECK(decoded<mr::Event<Placed>>(bytes, headers) == expected);
      CHECK(mr::detail::find_correlation_id(bytes, mr::Headers(headers)) == "c");
    }
  }
}

TEST_CASE("A CloudEvent in headers may have data with the fields of another envelope") {
  const std::vector<mr::Header> headers{{"ce_specversion", "1.0"}, {"ce_type", "Placed"}};
  const std::string body = R"({"type":"gift","occurred_at":1,"cents":3})";
  CHECK(decoded<mr::Event<Placed>>(body, headers).data.cents == 3);
  CHECK(std::get<Placed>(decoded<Either>(body, headers).data).cents == 3);
}

TEST_CASE("Only the end of a type is taken for a version, and only if no alternative has that name") {
  using Tagged = mr::Event<std::variant<Email, Article>>;
  CHECK(decoded<Tagged>(paid("mail.v1.changed", "1", R"({"new_email":"a"})")).data.index() == 0);
  CHECK(decoded<Tagged>(paid("article.v2", "1", R"({"id":1,"name":"a"})")).data.index() == 1);
  CHECK(decoded<mr::Event<Paid>>(paid("shop.v1.paid", "2", R"({"cents":5})")).type == "shop.v1.paid");
}

TEST_CASE("A CloudEvent may lack its time and its data, or hold text") {
  const std::string head = R"({"specversion":"1.0","id":"1","type":"t","source":"s","subject":null)";
  const auto bare = decoded<mr::Event<mr::Json>>(head + "}");
  CHECK(bare.occurred_at == kafka_time);
  CHECK(bare.data.is_null());
  const std::string text = head + R"(,"datacontenttype":"text/plain","data_base64":"aGk="})";
  CHECK(decoded<mr::Event<mr::Json>>(text).data == mr::Json("hi"));
  CHECK(decoded<mr::Event<std::string>>(text).data == "hi");
  CHECK_THROWS_WITH(decoded<mr::Event<Placed>>(head + "}"), ContainsSubstring("'data.cents'"));
}

TEST_CASE("A fault is named by its place in the record's own envelope") {
  using Event = mr::Event<Placed>;
  CHECK_THROWS_WITH(decoded<Event>(R"({"event_type":"x","occurred_at":1,"payload":{"cents":"three"}})"),
                    ContainsSubstring("'payload.cents': expected an integer"));
  CHECK_THROWS_WITH(decoded<Event>(R"({"event_type":"x","payload":{"cents":3}})"), ContainsSubstring("'occurred_at'"));
  CHECK_THROWS_WITH(decoded<Event>(R"({"type":"x","data":{"cents":3}})"), ContainsSubstring("'occurred_at'"));
  CHECK_THROWS_WITH(decoded<Either>(R"({"kind":"x"})"), ContainsSubstring("no known envelope"));
  CHECK_THROWS_WITH(decoded<Either>("{"), !ContainsSubstring("envelope"));
}

TEST_CASE("Data that has fields needs one of the declared ones, in every envelope") {
  using Event = mr::Event<Remark>;
  const std::string head =
      GENERATE(as<std::string>(), R"({"type":"x","occurred_at":1,"data":)",
               R"({"event_type":"x","occurred_at":1,"payload":)", R"({"specversion":"1.0","type":"x","data":)");
  CHECK(decoded<Event>(head + R"({"text":"a"}})").data.text == "a");
  CHECK_FALSE(decoded<Event>(head + "{}}").data.text);
  CHECK_FALSE(decoded<Event>(head + R"({"text":null,"other":1}})").data.text);
  for (int round = 0; round < 2; ++round)
    CHECK_THROWS_WITH(decoded<Event>(head + R"({"txet":"a"}})"),
                      ContainsSubstring("none of those that Remark declares"));
}

TEST_CASE("A flat event is read by naming its fields") {
  const auto codec = mr::event_codec<Email>({{.version = "header:v", .time = "changed_at", .aggregate_id = "key"}});
  const auto event =
      decoded(R"({"type":"EmailChanged","key":"user-42","new_email":"a@b.c","changed_at":"2026-08-27T11:00:00Z"})",
              {{"v", "3"}}, codec);
  CHECK(event.type == "EmailChanged");
  CHECK(event.version == 3);
  CHECK(event.aggregate_id == "user-42");
  CHECK(event.data.new_email == "a@b.c");
  CHECK(mr::to_string(event.occurred_at) == "2026-08-27T11:00:00.000Z");
}

TEST_CASE("Every version is upcast to the newest, and is written as that") {
  const std::string bytes =
      GENERATE(paid("Paid", "1", R"({"euros":2})"), paid("Paid", "2", R"({"cents":200})"),
               paid("Paid.v2", "1", R"({"cents":200})"), paid("Paid", "3", R"({"cents":200,"currency":"EUR"})"));
  auto event = decoded<Either>(bytes);
  for (int trips = 0; trips < 2; ++trips) {
    CHECK(event.type == "Paid");
    CHECK(event.version == 3);
    CHECK(std::get<Paid>(event.data).cents == 200);
    CHECK(std::get<Paid>(event.data).currency == "EUR");
    std::string written;
    mr::default_codec<Either>().write({.data = event.data}, mr::Form::bytes, written);
    event = decoded<Either>(written);
  }
}

TEST_CASE("Versions outside the chain, and unknown kinds, say what they are") {
  CHECK_THROWS_WITH(decoded<Either>(paid("Paid", "4", "{}")),
                    ContainsSubstring("version 4 of \"Paid\" is from the future"));
  CHECK_THROWS_WITH(decoded<Either>(paid("Paid", "0", "{}")), ContainsSubstring("older than the first upcaster"));
  CHECK_THROWS_WITH(decoded<Either>(paid("Paid", "\"new\"", "{}")), ContainsSubstring("expected a version"));
  CHECK_THROWS_AS(decoded<Either>(paid("Lost", "1", "{}")), mr::detail::UnknownKind);
  CHECK_THROWS_AS(decoded<mr::Event<Placed>>(paid("Placed", "1", R"({"cents":1,"size":"huge"})")),
                  mr::detail::UnknownKind);
}

TEST_CASE("Debezium's changes are read with and without the schema") {
  using Change = mr::Change<Article>;
  const bool wrapped = GENERATE(false, true);
  const auto change = [&](const std::string& payload) {
    return decoded<Change>(wrapped ? R"({"schema":{"type":"struct"},"payload":)" + payload + "}" : payload);
  };
  const Change snapshot = change(
      R"({"before":null,"after":{"id":1,"name":"a"},"source":{"ts_ms":0,"snapshot":"true","table":"t"},"op":"c","ts_ms":9})");
  CHECK(snapshot.op == mr::ChangeKind::snapshot);
  CHECK(snapshot.time == mr::Time(mr::Duration(9)));
  CHECK(snapshot.table == "t");
  const Change update =
      change(R"({"before":{"id":1,"name":"a"},"after":{"id":1,"name":"b"},"source":{"ts_ms":5},"op":"u","ts_ms":9})");
  CHECK(update.before->name + update.after->name == "ab");
  CHECK(update.time == mr::Time(mr::Duration(5)));
  const Change removal = change(R"({"before":{"id":1,"name":null},"after":null,"op":"d","ts_ms":9})");
  CHECK((removal.op == mr::ChangeKind::remove && !removal.before && !removal.after));
  CHECK(change("null").op == mr::ChangeKind::tombstone);
  CHECK_THROWS_WITH(change(R"({"id":1,"name":"a"})"), ContainsSubstring("not a Debezium change"));
  CHECK_THROWS_WITH(change(R"({"after":{"id":"x"},"op":"c"})"), ContainsSubstring("'after.id'"));
  CHECK_THROWS_AS(change(R"({"op":"m"})"), mr::detail::UnknownKind);

  const std::string key = wrapped ? R"({"schema":{},"payload":{"id":7}})" : R"({"id":7})";
  CHECK(decoded(key, {}, mr::change_key_codec<int>()) == 7);
  CHECK(decoded(key, {}, mr::change_key_codec<std::string>()) == "7");
}
