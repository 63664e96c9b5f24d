#pragma once

#include <string>
#include <string_view>

#include <millrace/codec/json/json_reader.hpp>
#include <millrace/codec/json/json_writer.hpp>
#include <millrace/codec/reflect/type.hpp>

namespace millrace::detail {

template <class T>
[[nodiscard]] std::string as_json(const T& value) {
  std::string json;
  append_json(type_of<T>(), &value, json);
  return json;
}

/// Throws `BadRecord`.
template <class T>
[[nodiscard]] T from_json(std::string_view json) {
  static const TextRules rules({.time_format = "epoch-millis"});
  T value{};
  read_json(type_of<T>(), json, rules, &value);
  return value;
}

}  // namespace millrace::detail
