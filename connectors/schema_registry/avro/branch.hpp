#pragma once

#include <millrace/connectors/schema_registry/avro/schema.hpp>

// Plain JSON does not say which branch of a union a value belongs to, so these functions decide it. `from_json` follows
// their choice, and `to_json` uses them to check that its output would be read back as the same branch.
namespace millrace::detail::avro {

struct Branch {
  /// Null if the value suits no branch.
  const Node* node = nullptr;
  /// The value itself or, if it has the form `{"BRANCH": ...}`, the value inside.
  const Json* value = nullptr;
};

/// `outer_tag` is the "type" member of the object that holds the value, or null. Set `in_default` for a field's default
/// value, which has no tags.
[[nodiscard]] Branch choose_branch(const Node& choice, const Json& value, const Json* outer_tag, bool in_default);

/// The name of the branch in `{"BRANCH": ...}`, as in Avro's own JSON encoding.
[[nodiscard]] std::string_view branch_name(const Node& branch);

/// Whether the value can be written as this type. Its members and elements are not checked.
[[nodiscard]] bool suits(const Node& node, const Json& value);

}  // namespace millrace::detail::avro
