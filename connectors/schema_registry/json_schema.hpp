#pragma once

#include <string>

#include <millrace/codec/codec.hpp>

// Link millrace::registry.
namespace millrace {

struct SchemaOptions {
  /// The subject to use instead of `TOPIC-key` or `TOPIC-value`.
  std::string subject;
};

namespace detail {
[[nodiscard]] SharedFormat json_schema_format(const Type& type, const SharedFormat& json, const SchemaOptions& options);
}

/// JSON in a Schema Registry's framing, under a JSON Schema that is derived from `T`. A record is read like any other
/// JSON, and is not validated against its writer's schema.
template <class T>
[[nodiscard]] Codec<T> json_schema(const SchemaOptions& options = {}) {
  const Codec<T> json = detail::type_of<T>().kind == detail::Kind::record ? default_codec<T>() : millrace::json<T>();
  return Codec<T>(detail::json_schema_format(detail::type_of<T>(), json.format(), options));
}

}  // namespace millrace
