#pragma once

#include <string>
#include <vector>

#include <millrace/connectors/schema_registry/avro/schema.hpp>

namespace millrace::detail::avro {

/// Why a reader with the one schema could fail on what was written under the other, by the specification's rules of
/// resolution. Each names its field. A change of a timestamp's unit or of a decimal's digits is a fault too, since most
/// readers would give wrong values.
[[nodiscard]] std::vector<std::string> reading_faults(const Node& reader, const Node& writer);

}  // namespace millrace::detail::avro
