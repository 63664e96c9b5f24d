#pragma once

#include <string>

#include <millrace/connectors/schema_registry/avro/binary.hpp>

// Converts between Avro and JSON without a C++ type. Both functions throw `BadRecord`.
//
// The JSON is the same as a struct would have. A union is just its value, and a record in a union gets a "type" member
// if the union has other kinds of object. Bytes are base64, dates and timestamps are RFC 3339, and a decimal is an
// exact number.
namespace millrace::detail::avro {

/// How `to_json` writes a union's value that `from_json` would assign to a different branch.
enum class Branches {
  /// The value is written as it is.
  plain,
  /// The value is written as `{"BRANCH": value}`, unless both branches are numbers.
  kept,
};

void to_json(const Node& node, Input& in, std::string& out, Branches branches = Branches::plain);

/// A missing field takes its default, and members that the schema lacks are left out. The branch of a union of records
/// is chosen by the value's "type" member, or else by the "type" of the object that holds the value.
void from_json(const Node& node, const Json& value, std::string& out);

}  // namespace millrace::detail::avro
