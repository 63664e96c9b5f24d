#pragma once

#include <string>

#include <millrace/codec/codec.hpp>

// Link millrace::avro. On a topic these are in a Schema Registry's framing. As `--input` they also read Avro's
// container files, and in all other files they are JSON or CSV. Each throws `SetupError`.
namespace millrace {

struct AvroOptions {
  /// Of the records and enums of a schema that is derived.
  std::string name_space;
  /// In place of `TOPIC-key` or `TOPIC-value`.
  std::string subject;
};

namespace detail {
[[nodiscard]] SharedFormat avro_format(const Type& type, SharedFormat plain, const AvroOptions& options);
[[nodiscard]] SharedFormat avro_as_json_format(const SharedFormat& json);
}  // namespace detail

/// Writes under a schema that is derived from `T`, and reads any that can be resolved against it.
template <class T>
[[nodiscard]] Codec<T> avro(const AvroOptions& options = {}) {
  return Codec<T>(detail::avro_format(detail::type_of<T>(), default_codec<T>().format(), options));
}

/// Writes JSON under the given schema, and reads any as JSON. A value that does not fit throws `BadRecord`.
[[nodiscard]] Codec<Json> avro_with_schema(const std::string& schema, const AvroOptions& options = {});

/// A codec for JSON that also reads Avro of any schema, and JSON in a registry's framing, as the JSON that they stand
/// for.
template <class T>
[[nodiscard]] Codec<T> or_avro(const Codec<T>& json) {
  return Codec<T>(detail::avro_as_json_format(json.format()));
}

}  // namespace millrace
