// A fuzz target for Avro's schemas and values, and for the schema registry's framing of all three formats.
#include <google/protobuf/struct.pb.h>

#include <millrace/avro.hpp>
#include <millrace/connectors/schema_registry/avro/compatibility.hpp>
#include <millrace/connectors/schema_registry/avro/connect_schema.hpp>
#include <millrace/connectors/schema_registry/avro/dynamic.hpp>
#include <millrace/connectors/schema_registry/avro/typed.hpp>
#include <millrace/protobuf.hpp>

#include "codec/everything.hpp"
#include "fuzz/target.hpp"

namespace fuzz {
namespace {

using namespace mr::detail::avro;
using mr::detail::type_of;
using samples::Everything;
using samples::Order;

template <class T>
void read_resolved(const Node& writer, std::string_view body) {
  accepts([&] {
    Input in(body);
    T value{};
    resolve(writer, type_of<T>())(in, &value);
    std::ignore = samples::written(value);
  });
}

// The input is a schema, a zero byte, and a value in binary or as JSON.
bool read_with_schema(std::string_view input) {
  const std::vector<char> schema = take_until('\0', input);
  std::optional<Tree> tree;
  if (!accepts([&] { tree.emplace(view(schema)); })) return false;
  const Node& root = tree.value().root();
  static const Tree known(derive(type_of<Order>(), "").dump());
  require(reading_faults(root, root).empty());
  std::ignore = reading_faults(root, known.root());
  std::ignore = reading_faults(known.root(), root);
  std::ignore = fingerprint(root);
  std::ignore = connect_schema(root);
  read_resolved<Order>(root, input);
  read_resolved<Everything>(root, input);

  Input skipped(input);
  const bool skips = accepts([&] { skipped.skip(root); });
  Input in(input);
  std::string json;
  const bool reads = accepts([&] { to_json(root, in, json, Branches::kept); });
  require(!reads || (skips && skipped.rest() == in.rest()));

  std::string bytes;
  const bool writes = accepts([&] { from_json(root, mr::Json::parse(reads ? json : input), bytes); });
  if (writes) {
    Input again(bytes);
    bool skips_again = false;
    // The written bytes may hold more values than a reader allows, but they are never cut short.
    accepts([&] { require(skips_again = accepts<CutShort>([&] { again.skip(root); })); });
    if (skips_again) again.require_end();
  }
  return reads || writes;
}

const auto& framed_codecs() {
  static const std::tuple codecs{mr::avro<Everything>(), mr::json_schema<Order>(),
                                 mr::protobuf<google::protobuf::Struct>()};
  return codecs;
}

// Without a registry, a codec knows its own schema under the id 0. If the input's first line is not empty, it becomes
// the header with the schema's id.
bool read_framed(std::string_view input) {
  const std::vector<char> id = take_until('\n', input);
  const std::array<mr::Header, 1> header{{{"__value_schema_id", view(id)}}};
  const mr::Headers headers({header.data(), id.empty() ? 0 : header.size()});
  const auto read_by = [&]<class T>(const mr::Codec<T>& codec) {
    T value{};
    return accepts([&] { codec.read({.bytes = input, .headers = &headers}, value); });
  };
  return std::apply([&](const auto&... each) { return (int{read_by(each)} + ...) > 0; }, framed_codecs());
}

bool run_avro(std::string_view input) {
  return take_choice(2, input) == 0 ? read_with_schema(input) : read_framed(input);
}

Seeds avro_seeds() {
  const auto& [everything, order, message] = framed_codecs();
  const auto framed = [](const auto& value, const auto& codec) {
    return samples::written(value, mr::Form::bytes, codec);
  };
  google::protobuf::Struct fields;
  (*fields.mutable_fields())["a"].set_number_value(1);
  const Order some{"EUR", 12, {{"p", 1}}, "note"};
  const std::string id(5, '\0');
  Seeds seeds{"b\n" + framed(some, order), "b\n" + framed(fields, message), "b" + id + '\n' + samples::written(some),
              "a" + derive(type_of<Order>(), "shop").dump() + '\0' + framed(some, mr::avro<Order>()).substr(id.size())};
  for (samples::Random random(1); seeds.size() < 12;) {
    Everything value = samples::random_everything(random);
    value.large /= 2;
    value.huge /= 4;
    seeds.push_back("b\n" + framed(value, everything));
    seeds.push_back("b\n\xc3\x01" + fingerprint(Tree(derive(type_of<Everything>(), "").dump()).root()) +
                    framed(value, everything).substr(id.size()));
    seeds.push_back("a" + derive(type_of<Everything>(), "").dump() + '\0' +
                    framed(value, everything).substr(id.size()));
  }
  const std::string schema = R"(a{"type": "record", "name": "a.R", "aliases": ["Q"], "fields": [
    {"name": "totalCents", "type": {"type": "fixed", "name": "F", "size": 4, "logicalType": "decimal", "precision": 9, "scale": 2}},
    {"name": "currency", "type": {"type": "enum", "name": "E", "symbols": ["x", "y"], "default": "x"}},
    {"name": "day", "type": {"type": "int", "logicalType": "date"}, "default": 0},
    {"name": "time", "type": {"type": "long", "logicalType": "local-timestamp-nanos"}},
    {"name": "next", "type": ["null", {"type": "map", "values": "float"}, "R"], "default": null}]})";
  seeds.push_back(
      schema + '\0' +
      R"({"totalCents": 12.00, "currency": "y", "time": "2026-04-10T14:00:00.000001", "next": {"k": 1.5}})");
  seeds.push_back(schema + '\0' + std::string("\0\0\0\x64\x02\x02\x02\0", 8));
  return seeds;
}

}  // namespace

const Target avro{"avro", run_avro, avro_seeds};

}  // namespace fuzz
