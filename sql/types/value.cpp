#include <millrace/sql/types/value.hpp>

#include <algorithm>
#include <cmath>

namespace millrace::detail::sql {

Value Value::of_integer(std::int64_t number) {
  Value value;
  value.is_null = false;
  value.integer = number;
  return value;
}

Value Value::of_boolean(bool truth) {
  Value value = of_integer(0);
  value.boolean = truth;
  return value;
}

Value Value::of_text(std::string text) {
  Value value = of_integer(0);
  value.text = std::move(text);
  return value;
}

std::vector<Value>& Value::mutable_items() {
  if (!items_) items_ = std::make_unique<std::vector<Value>>();
  return *items_;
}

void Value::copy_items(const Value& other) { mutable_items().assign(other.items().begin(), other.items().end()); }

std::weak_ordering compare(const DataType& type, const Value& one, const Value& other) {
  if (one.is_null || other.is_null) return other.is_null <=> one.is_null;
  if (type.is_text()) return one.text <=> other.text;
  if (type.id == TypeId::boolean) return one.boolean <=> other.boolean;
  if (type.id == TypeId::decimal) return one.decimal <=> other.decimal;
  if (type.is_real()) {
    if (std::isnan(one.real) || std::isnan(other.real)) return std::isnan(one.real) <=> std::isnan(other.real);
    return std::weak_order(one.real, other.real);
  }
  if (!type.is_nested()) return one.integer <=> other.integer;
  const std::span<const Value> left = one.items();
  const std::span<const Value> right = other.items();
  for (std::size_t index = 0; index < std::min(left.size(), right.size()); ++index) {
    const std::weak_ordering order = compare(type.parts[index % type.parts.size()], left[index], right[index]);
    if (order != 0) return order;
  }
  return left.size() <=> right.size();
}

}  // namespace millrace::detail::sql
