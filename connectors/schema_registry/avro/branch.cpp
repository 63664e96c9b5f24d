#include <millrace/connectors/schema_registry/avro/branch.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include <millrace/codec/text/decimal.hpp>

namespace millrace::detail::avro {
namespace {

// Whether the object has every field that the record requires, and no other member except its "type" tag.
bool has_fields_of(const Node& record, const Json& value) {
  const auto is_field = [&](const std::string& name) {
    return std::ranges::count(record.fields, name, &Node::Field::name) > 0 ||
           (name == "type" && member_of(value, name)->scalar_text() == record.name);
  };
  const auto is_given = [&](const Node::Field& field) {
    return member_of(value, field.name) != nullptr || field.default_value || field.node->count(Node::Kind::null) > 0;
  };
  return std::ranges::all_of(value.names(), is_field) && std::ranges::all_of(record.fields, is_given);
}

const Node* record_for(const Node& choice, const Json& value, const Json* outer_tag, bool in_default) {
  const bool has_map = choice.count(Node::Kind::map) > 0;
  const auto fits = [&](const Node* each) {
    return each->kind == Node::Kind::record && (!has_map || has_fields_of(*each, value));
  };
  for (const Json* tag : {member_of(value, "type"), outer_tag}) {
    for (const Node* each : choice.parts) {
      if (tag != nullptr && each->name == tag->scalar_text() && fits(each)) return each;
    }
  }
  if (!has_map && !in_default && choice.count(Node::Kind::record) > 1) return nullptr;
  const auto first = std::ranges::find_if(choice.parts, fits);
  return first != choice.parts.end() ? *first : nullptr;
}

// Whether the value would change if it were stored as this float or double.
bool rounds(const Node& node, const Json& value) {
  if (!value.is_number() || (node.kind != Node::Kind::float32 && node.kind != Node::Kind::float64)) return false;
  const Decimal number = *Decimal::parse(value.scalar_text());
  const auto wide = number.to_real<double>();
  if (node.kind == Node::Kind::float64)
    return number.is_plain_integer() && fmt::format("{:.0f}", wide) != number.text();
  return std::abs(wide) > std::numeric_limits<float>::max() ||
         Decimal::parse(fmt::to_string(number.to_real<float>()))->to_real<double>() != wide;
}

}  // namespace

Branch choose_branch(const Node& choice, const Json& value, const Json* outer_tag, bool in_default) {
  const bool has_several = std::ssize(choice.parts) - choice.count(Node::Kind::null) > 1;
  if (has_several && !in_default && value.is_object() && value.size() == 1) {
    for (const Node* each : choice.parts) {
      if (branch_name(*each) == value.names().front()) return {each, &value[0]};
    }
  }
  if (const Node* record = value.is_object() ? record_for(choice, value, outer_tag, in_default) : nullptr)
    return {record, &value};
  const Node* inexact = nullptr;
  for (const Node* each : choice.parts) {
    const bool is_default_decimal = in_default && value.is_string() && each->logical == Node::Logical::decimal;
    if (each->kind == Node::Kind::record || (!is_default_decimal && !suits(*each, value))) continue;
    if (!has_several || !rounds(*each, value)) return {each, &value};
    if (inexact == nullptr || each->kind == Node::Kind::float64) inexact = each;
  }
  return {inexact, &value};
}

std::string_view branch_name(const Node& branch) {
  return branch.is_named() ? std::string_view(branch.full_name) : name_of(branch.kind);
}

}  // namespace millrace::detail::avro
