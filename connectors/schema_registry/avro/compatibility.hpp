#pragma once

#include <string>
#include <vector>

#include <millrace/connectors/schema_registry/avro/schema.hpp>

namespace millrace::detail::avro {

/// Lists the reasons why data written with the `writer` schema might not be readable with the `reader` schema, by the
/// specification's rules of resolution. Each reason names its field. A change of a timestamp's unit or of a decimal's
/// digits also counts, because most readers would return wrong values.
[[nodiscard]] std::vector<std::string> reading_faults(const Node& reader, const Node& writer);

}  // namespace millrace::detail::avro
