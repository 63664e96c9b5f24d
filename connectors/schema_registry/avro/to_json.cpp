#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/json/json_writer.hpp>
#include <millrace/codec/reflect/type.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/schema_registry/avro/branch.hpp>
#include <millrace/connectors/schema_registry/avro/dynamic.hpp>

namespace millrace::detail::avro {
namespace {

void time_to_json(const Node& node, std::int64_t ticks, std::string& out) {
  const Int128 milliseconds = floor_divide(Int128{ticks} * seconds_of(node) * 1000, node.ticks_per_second);
  if (milliseconds > time_limit.count() || milliseconds < -time_limit.count())
    throw BadRecord("its time is beyond the limit of 2^60 ms");
  std::string text = to_string(time_at(static_cast<std::int64_t>(milliseconds)));
  text.resize(node.logical == Node::Logical::date ? text.find('T') : text.size() - 1);
  if (const std::int64_t finer = node.ticks_per_second / 1000; finer > 1)
    text += std::to_string(finer + (ticks % finer + finer) % finer).substr(1);
  append_quoted(text + (node.logical == Node::Logical::timestamp ? "Z" : ""), out);
}

void record_to_json(const Node& node, bool tagged, Input& in, std::string& out, Branches branches) {
  const Input::Level level(in);
  in.count_value(node.fields.size());
  out += '{';
  if (tagged && std::ranges::count(node.fields, "type", &Node::Field::name) == 0) {
    append_quoted(node.name, out += R"("type":)");
    out += ',';
  }
  for (const Node::Field& field : node.fields) {
    append_quoted(field.name, out);
    try {
      to_json(*field.node, in, out += ':', branches);
    } catch (const BadRecord& bad) {
      throw_within(field.name, bad);
    }
    out += ',';
  }
  close_list('}', out);
}

bool is_plain_number(const Node& node) {
  return node.kind >= Node::Kind::int32 && node.kind <= Node::Kind::float64 && !node.is_time();
}

void union_to_json(const Node& node, Input& in, std::string& out, Branches branches) {
  const Node& branch = *node.parts[in.index(node.parts.size())];
  const std::size_t start = out.size();
  if (branch.kind == Node::Kind::record) {
    record_to_json(branch, node.count(Node::Kind::record) + node.count(Node::Kind::map) > 1, in, out, branches);
  } else {
    to_json(branch, in, out, branches);
  }
  if (branches == Branches::plain || std::ssize(node.parts) - node.count(Node::Kind::null) < 2) return;
  const Json value = Json::parse(std::string_view(out).substr(start));
  const Branch taken = choose_branch(node, value, nullptr, false);
  if (taken.value == &value && taken.node != nullptr &&
      (taken.node == &branch || (is_plain_number(*taken.node) && is_plain_number(branch))))
    return;
  std::string lead = "{";
  append_quoted(branch_name(branch), lead);
  out.insert(start, lead + ':').push_back('}');
}

}  // namespace

void to_json(const Node& node, Input& in, std::string& out, Branches branches) {
  if (out.size() > max_record_bytes) throw BadRecord(fmt::format("as JSON it is over {} MiB", max_record_bytes >> 20));
  if (node.is_time()) return time_to_json(node, in.number(), out);
  if (node.logical == Node::Logical::decimal) return void(out += decimal_text(digits_in(in.bytes(node)), node.scale));
  if (node.logical == Node::Logical::json) return Json::parse(in.bytes()).dump(out);
  switch (node.kind) {
    case Node::Kind::null:
      return void(out += "null");
    case Node::Kind::boolean:
      return void(out += in.boolean() ? "true" : "false");
    case Node::Kind::int32:
    case Node::Kind::int64:
      return void(out += std::to_string(in.number()));
    case Node::Kind::float32: {
      const auto value = in.real<float>();
      return append_json(type_of<float>(), &value, out);
    }
    case Node::Kind::float64:
      return append_json_number(in.real<double>(), out);
    case Node::Kind::string:
      return append_quoted(in.bytes(), out);
    case Node::Kind::bytes:
    case Node::Kind::fixed:
      append_base64(in.bytes(node), out += '"');
      return out.push_back('"');
    case Node::Kind::enumeration:
      return append_quoted(node.symbols[in.index(node.symbols.size())], out);
    case Node::Kind::choice:
      return union_to_json(node, in, out, branches);
    case Node::Kind::array:
    case Node::Kind::map:
      out += node.kind == Node::Kind::map ? '{' : '[';
      in.items([&](std::size_t) {
        if (node.kind == Node::Kind::map) {
          append_quoted(in.bytes(), out);
          out += ':';
        }
        to_json(*node.parts.front(), in, out, branches);
        out += ',';
      });
      return void(close_list(node.kind == Node::Kind::map ? '}' : ']', out));
    case Node::Kind::record:
      return record_to_json(node, false, in, out, branches);
  }
}

}  // namespace millrace::detail::avro
