#pragma once

#include <string>

#include <millrace/codec/codec.hpp>

// Avro codecs. Link `millrace::avro` to use them.
//
// On a topic, records are framed as a Schema Registry's serializers frame them. With `--input`, these codecs also read
// Avro container files. In all other files the values are JSON or CSV. Each function throws `SetupError`.
namespace millrace {

struct AvroOptions {
  /// The namespace of the records and enums in a derived schema.
  std::string name_space;
  /// The registry subject to use in place of `TOPIC-key` or `TOPIC-value`.
  std::string subject;
};

namespace detail {
[[nodiscard]] SharedFormat avro_format(const Type& type, SharedFormat plain, const AvroOptions& options);
[[nodiscard]] SharedFormat avro_as_json_format(const SharedFormat& json);
}  // namespace detail

/// Writes with a schema that is derived from `T`, and reads records of any schema that can be resolved against `T`.
template <class T>
[[nodiscard]] Codec<T> avro(const AvroOptions& options = {}) {
  return Codec<T>(detail::avro_format(detail::type_of<T>(), default_codec<T>().format(), options));
}

/// Writes JSON values with the given schema, and reads records of any schema as JSON. Writing a value that does not fit
/// the schema throws `BadRecord`.
[[nodiscard]] Codec<Json> avro_with_schema(const std::string& schema, const AvroOptions& options = {});

/// Extends a JSON codec so that it also reads Avro of any schema, and JSON in a registry's framing. Both are read as
/// the JSON that they stand for.
template <class T>
[[nodiscard]] Codec<T> or_avro(const Codec<T>& json) {
  return Codec<T>(detail::avro_as_json_format(json.format()));
}

}  // namespace millrace
