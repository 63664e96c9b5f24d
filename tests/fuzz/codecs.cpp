// Fuzz targets for JSON, the envelopes of events, and the stored formats.
#include <algorithm>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/codec/binary/stored.hpp>
#include <millrace/codec/events/change.hpp>
#include <millrace/codec/json/json_reader.hpp>
#include <millrace/codec/json/json_shape.hpp>
#include <millrace/codec/json/opaque.hpp>
#include <millrace/engine/dead_letter/dead_letter.hpp>
#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>
#include <millrace/engine/shuffle/frame.hpp>

#include "codec/everything.hpp"
#include "fuzz/target.hpp"

namespace fuzz {
namespace {

using namespace samples;
using namespace mr::detail;
using namespace std::string_view_literals;

using Key = std::tuple<std::string, std::int16_t, std::optional<double>, std::vector<Item>, mr::Time, Side>;

template <class T>
T parsed(std::string_view text) {
  T value{};
  read_json(type_of<T>(), text, rules_or_default(nullptr), &value);
  return value;
}

// Whether two texts have the same bytes in any order. The entries of a hash table may be written in any order.
bool alike(std::string one, std::string other) {
  std::ranges::sort(one);
  std::ranges::sort(other);
  return one == other;
}

// Checks that a value that can be read can also be written, and that the written text is read as the same value.
template <class T>
bool read_and_rewrite(std::string_view text) {
  std::string first;
  if (!accepts([&] { first = written(parsed<T>(text)); })) return false;
  require(alike(written(parsed<T>(first)), first));
  return true;
}

// Checks that the fast path of `JsonShape` accepts nothing that the full reader refuses, and reads the same values.
void compare_shape(std::string_view learnt, std::string_view text) {
  const std::optional<JsonShape> shape = JsonShape::learn(type_of<Order>(), learnt);
  if (!shape) return;
  QuoteIndex quotes;
  for (const QuoteIndex* index : {quotes.build(text) ? &quotes : nullptr, static_cast<QuoteIndex*>(nullptr)}) {
    Order quick{.currency = "left over", .items = {{"x", 1}}, .note = "too"};
    if (shape->read(text, rules_or_default(nullptr), &quick, index)) require(quick == parsed<Order>(text));
  }
}

// The input is two texts, separated by a zero byte.
bool run_json(std::string_view input) {
  const std::vector<char> bytes = take_until('\0', input);
  const std::string_view text = view(bytes);
  mr::Json value;
  const bool is_json = accepts([&] { value = mr::Json::parse(text); });
  if (is_json) require(mr::Json::parse(value.dump()) == value);
  std::ignore = value.find(input);
  if (read_and_rewrite<Order>(text)) compare_shape(text, input);
  read_and_rewrite<Everything>(text);
  return is_json;
}

Seeds json_seeds() {
  const std::string order = written(Order{"EUR", 1250, {{"p1", 2}, {"p2", -1}}, "a \"note\"", 0.25});
  Seeds seeds{order + '\0' + order,
              std::string(R"({"a.b": [1e3, -0.5, "\ud83d\ude00", {"c": null}]})") + '\0' + "a.b[3].c"};
  const std::string sparse = R"({"x": {"y": [true, "z"]}, "currency": "", "totalCents": "12", "note": null})";
  seeds.push_back(sparse + '\0' + sparse);
  for (Random random(1); seeds.size() < 12;) seeds.push_back(written(random_everything(random)));
  return seeds;
}

// The input is a line of headers, each written as `NAME=VALUE;`, followed by a record.
bool run_events(std::string_view input) {
  const std::vector<char> line = take_until('\n', input);
  std::vector<mr::Header> all;
  for (std::string_view rest = view(line); !rest.empty();) {
    const std::string_view header = rest.substr(0, rest.find(';'));
    const std::size_t equals = header.find('=');
    all.push_back({header.substr(0, equals),
                   equals == std::string_view::npos ? std::nullopt : std::optional(header.substr(equals + 1))});
    rest.remove_prefix(std::min(rest.size(), header.size() + 1));
  }
  const mr::Headers headers(all);
  const auto read_by = [&]<class T>(const mr::Codec<T>& codec) {
    T value{};
    return accepts([&] {
      codec.read({.bytes = input, .headers = &headers}, value);
      std::ignore = written(value, mr::Form::bytes, codec);
    });
  };
  static const std::tuple codecs{mr::default_codec<mr::Event<Item>>(),
                                 mr::default_codec<mr::Event<std::variant<Opened, Closed>>>(),
                                 mr::default_codec<mr::Change<Item>>(), mr::change_key_codec<std::int64_t>()};
  bool accepted = std::apply([&](const auto&... each) { return (int{read_by(each)} + ...) > 0; }, codecs);
  std::ignore = find_correlation_id(input, headers);
  accepts<mr::Error>([&] { accepted = read_dead_letter(input, "app").has_value() || accepted; });

  std::string wrapped;
  append_opaque(input, wrapped);
  require(opaque_from(mr::Json::parse(wrapped)) == input);
  require(needs_wrapping(input) || !unwrapped_line(input));
  return accepted;
}

Seeds event_seeds() {
  const std::string item = R"({"product_id":"p","quantity":3})";
  const std::string no_headers = "\n";
  const std::string cloud =
      no_headers +
      R"({"specversion":"1.0","id":"e","type":"Closed.v1","source":"s","subject":"a","dataversion":1,"time":"2026-04-10T14:00:00+01:00",)";
  return {
      no_headers + R"({"id":"e","type":"T","version":2,"occurred_at":5,"metadata":{"correlation_id":"c"},"data":)" +
          item + "}",
      no_headers +
          R"({"event_id":"e","event_type":"Opened","occurred_at":1,"schema_version":"2.0","payload":{"by":"b"}})",
      cloud + R"("data":)" + item + "}",
      cloud + R"("datacontenttype":"application/json","data_base64":"eyJwcm9kdWN0X2lkIjoiIiwicXVhbnRpdHkiOjF9"})",
      "ce_specversion=1.0;ce_id=e;ce_type=T;ce_source=s;ce_time=2026-04-10T14:00:00Z;ce_correlationid=c\n" + item,
      no_headers +
          R"({"schema":{},"payload":{"before":null,"source":{"ts_ms":0,"snapshot":"true","table":"t"},"op":"c","ts_ms":9,"after":)" +
          item + "}}",
      no_headers + R"({"schema":{},"payload":{"id":7}})",
      no_headers +
          R"({"payload":{"op":"u","after":{"product_id":"__debezium_unavailable_value","quantity":{"scale":1,"value":"Hg=="}}}})",
      no_headers + R"({"op":"c","after":"{\"product_id\":{\"$oid\":\"ab\"},\"quantity\":{\"$numberLong\":\"3\"}}"})",
      "\n" + to_json(DeadLetter{.format = dead_letter_format,
                                .consumer = "app",
                                .record = DeadLetter::Contents{.key = text_value("\xff"), .headers = {{"h", "v"}}}})};
}

template <class T>
std::string stored_bytes(const T& value) {
  std::string bytes;
  append_stored(type_of<T>(), &value, bytes);
  return bytes;
}

template <class T>
bool read_as_stored(std::string_view input) {
  T value{};
  if (!accepts<mr::Error>([&] { read_stored(type_of<T>(), input, &value); })) return false;
  const std::string bytes = stored_bytes(value);
  read_stored(type_of<T>(), bytes, &value);
  require(alike(stored_bytes(value), bytes));
  return true;
}

template <class T>
std::string ordered_bytes(const T& key) {
  std::string bytes;
  append_ordered(type_of<T>(), &key, bytes);
  return bytes;
}

template <class T>
bool read_as_key(std::string_view input) {
  T key{};
  if (!accepts<mr::Error>([&] { read_ordered(type_of<T>(), input, &key); })) return false;
  const std::string bytes = ordered_bytes(key);
  read_ordered(type_of<T>(), bytes, &key);
  require(ordered_bytes(key) == bytes);
  return true;
}

void read_frame(std::string_view bytes) {
  for (FrameReader frame(bytes); const FrameReader::Item* item = frame.next();) {
    succeeds([&] { read_as_key<Key>(item->key); });
    succeeds([&] { read_as_stored<Order>(item->value); });
  }
}

bool run_stored(std::string_view input) {
  switch (take_choice(7, input)) {
    case 0:
      return read_as_stored<Everything>(input);
    case 1:
      return read_as_key<Key>(input);
    case 2:
      return read_as_key<Everything>(input);
    case 3:
      return accepts<mr::Error>([&] { std::ignore = Checkpoint::from_entry("\0checkpoint"sv, input); });
    case 4:
      return accepts<mr::Error>([&] { KeyedRecord(object_type<Key>(), object_type<Order>(), std::string(input)); });
    case 5:
      return !partners_in(input).empty();
    default:
      return accepts<mr::Error>([&] { read_frame(input); });
  }
}

Seeds stored_seeds() {
  const Key key{"k", -2, 0.5, {{"p", 1}}, mr::Time(), Side::sell};
  const Order order{"EUR", 1, {{"p", 2}}};
  const std::array<mr::Header, 2> headers{{{"h", "v"}, {"none", std::nullopt}}};
  Seeds seeds{'b' + ordered_bytes(key), "", "f"};
  pack_keyed({{.origin = {"in", 1, 2}, .headers = mr::Headers(headers), .correlation_id = "c"}, &key, &order},
             type_of<Key>(), type_of<Order>(), seeds[1]);
  seeds[1].insert(0, "e");
  append_origin({"in", 1, 2, "x"}, seeds[2]);
  std::string frame = "g";
  FrameHeader{.tasks = {0, 9}}.append_to(frame);
  for (const char kind : {'\0', '\1'}) {
    frame += kind;
    kind == 0 ? append_info({.origin = {"in"}}, frame) : void(frame += "\2\4");
    wire::append_bytes(ordered_bytes(key), frame);
    wire::append_bytes(stored_bytes(order), frame);
  }
  seeds.push_back(frame);
  Changes changes;
  Checkpoint{{{.topic = "in", .watermarks = {1, 2}, .skips = {{3, 4}}}}, {{.name = "s", .kinds = {{".a", "integer"}}}}}
      .add_to(changes);
  changes.for_each([&](auto, auto value) { seeds.push_back('d' + std::string(value.value())); });
  for (Random random(1); seeds.size() < 16;) {
    seeds.push_back('a' + stored_bytes(random_everything(random)));
    seeds.push_back('c' + ordered_bytes(random_everything(random)));
  }
  return seeds;
}

}  // namespace

const Target json{"json", run_json, json_seeds};
const Target events{"events", run_events, event_seeds};
const Target stored{"stored", run_stored, stored_seeds};

}  // namespace fuzz
