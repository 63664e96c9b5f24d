#pragma once

#include <string>

#include <millrace/connectors/avro/binary.hpp>

// Avro and JSON, with no C++ type between them. The JSON is what a struct would have: a union is its value alone, with
// a "type" if it has several records; bytes are base64; dates and timestamps are RFC 3339; a decimal is an exact
// number. Both throw `BadRecord`.
namespace millrace::detail::avro {

void to_json(const Node& node, Input& in, std::string& out);

/// A field that is missing takes its default, and members that the schema lacks are left out. A union of records goes
/// by the value's "type", or else by that of the object which holds it.
void from_json(const Node& node, const Json& value, std::string& out);

}  // namespace millrace::detail::avro
