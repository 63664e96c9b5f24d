#pragma once

#include <millrace/connectors/schema_registry/avro/schema.hpp>

namespace millrace::detail::avro {

/// Returns a Kafka Connect schema for the JSON that `to_json` produces. It holds the fields, their logical types and
/// their defaults.
[[nodiscard]] Json connect_schema(const Node& node);

}  // namespace millrace::detail::avro
