#pragma once

#include <millrace/connectors/schema_registry/avro/schema.hpp>

// Which branch of a union a JSON value stands for. `from_json` goes by it, and `to_json` checks its own output by it.
namespace millrace::detail::avro {

struct Branch {
  /// Null if the value suits none.
  const Node* node = nullptr;
  /// The value itself, or what it holds if it is `{"BRANCH": ...}`.
  const Json* value = nullptr;
};

/// `outer_tag` is the "type" of the object that holds the value, or null. A field's default has no tags.
[[nodiscard]] Branch choose_branch(const Node& choice, const Json& value, const Json* outer_tag, bool in_default);

/// What names the branch in `{"BRANCH": ...}`, as in Avro's own JSON encoding.
[[nodiscard]] std::string_view branch_name(const Node& branch);

/// Whether a value can be written as this type. It looks no deeper than the value itself.
[[nodiscard]] bool suits(const Node& node, const Json& value);

}  // namespace millrace::detail::avro
