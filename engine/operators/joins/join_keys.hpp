#pragma once

#include <array>
#include <optional>
#include <string>

#include <millrace/engine/context/context.hpp>

namespace millrace::detail {

/// What a join knows of the keys of its two sides, 0 and 1, as it is added to the graph.
struct JoinSides {
  /// Without `left`, a function of the left record gives the key that is looked up.
  JoinSides(const Graph& graph, std::string join_name, const ObjectType& keys, std::optional<Edge> left, Edge right);

  std::string name;
  /// An absent key as `append_ordered` writes it. Nothing if the type of the keys has no such value.
  std::optional<std::string> absent_key;
  /// For each side, a topic whose records' keys it has as text. Empty if there is none.
  std::array<std::string, 2> text_topics;
  const Type* key_type;
};

/// Judges the keys that one task of a join is given.
///
/// An absent key joins nothing. Keys that are read as text also join nothing if one topic wraps them in quotes, a
/// registry's header or Kafka Connect's wrapper, and the other side does not. That is a mistake, and stops the run.
class JoinKeys {
 public:
  /// Throws `SystemFault` if earlier runs or other workers have found the mistake.
  JoinKeys(const TaskContext& context, JoinSides sides);

  /// Whether a key, as `append_ordered` writes it, can have a partner. Throws `SystemFault`.
  [[nodiscard]] bool can_match(std::string_view key, int side) {
    if (key == sides_.absent_key) return false;
    if (watches_[side]) note_wrapping(key, side);
    return true;
  }

 private:
  void note_wrapping(std::string_view key, int side);
  void check(const KeyEvidence::Facts& facts) const;
  [[nodiscard]] std::string subject(int side) const;

  KeyEvidence& evidence_;
  JoinSides sides_;
  /// A side is watched until it has shown a plain key, or a wrapping that the other side has too.
  std::array<bool, 2> watches_{};
  std::array<std::uint32_t, 2> noted_{};
};

}  // namespace millrace::detail
