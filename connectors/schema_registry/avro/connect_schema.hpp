#pragma once

#include <millrace/connectors/schema_registry/avro/schema.hpp>

namespace millrace::detail::avro {

/// What Kafka Connect's schema would say of the JSON that `to_json` gives: its fields, their logical types and their
/// defaults.
[[nodiscard]] Json connect_schema(const Node& node);

}  // namespace millrace::detail::avro
