#pragma once

#include <string>

#include <millrace/connectors/schema_registry/avro/binary.hpp>

// Avro and JSON, with no C++ type between them. The JSON is what a struct would have: a union is its value alone, with
// a "type" for a record that is not its only kind of object; bytes are base64; dates and timestamps are RFC 3339; a
// decimal is an exact number. Both throw `BadRecord`.
namespace millrace::detail::avro {

/// What becomes of a union's value that `from_json` would take for another branch.
enum class Branches {
  plain,
  /// It is written as `{"BRANCH": value}`, unless both branches are numbers.
  kept,
};

void to_json(const Node& node, Input& in, std::string& out, Branches branches = Branches::plain);

/// A field that is missing takes its default, and members that the schema lacks are left out. A union of records goes
/// by the value's "type", or else by that of the object which holds it.
void from_json(const Node& node, const Json& value, std::string& out);

}  // namespace millrace::detail::avro
