#pragma once

#include <array>
#include <optional>
#include <string>

#include <millrace/engine/context/context.hpp>

namespace millrace::detail {

/// What is known about the keys of a join's sides when the join is added to the graph. Side 0 is left, and 1 is right.
struct JoinSides {
  /// Leave `left` empty if a function of the left record gives the key to look up.
  JoinSides(const Graph& graph, std::string join_name, const ObjectType& keys, std::optional<Edge> left, Edge right);

  std::string name;
  /// The absent key, as `append_ordered` writes it. Has no value if the key type cannot be absent.
  std::optional<std::string> absent_key;
  /// For each side, a source topic whose keys reach the join as text. Empty if there is none.
  std::array<std::string, 2> text_topics;
  const Type* key_type;
};

/// Checks the keys that one task of a join receives.
///
/// An absent key joins nothing. Text keys also never match if only one side's topic wraps them in quotes, a registry's
/// header or Kafka Connect's wrapper. That is a mistake in the setup, so it stops the run.
class JoinKeys {
 public:
  /// Throws `SystemFault` if earlier runs or other workers have found the mistake.
  JoinKeys(const TaskContext& context, JoinSides sides);

  /// Returns whether a key, given as ordered bytes, can have a partner. Throws `SystemFault`.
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
  /// A side's keys are inspected until it has had a plain key, or a wrapping that the other side has too.
  std::array<bool, 2> watches_{};
  std::array<std::uint32_t, 2> noted_{};
};

}  // namespace millrace::detail
