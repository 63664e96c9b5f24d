#pragma once

#include <optional>
#include <vector>

#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/engine/operators/cep/pattern.hpp>

namespace millrace::detail {

/// Moves one key's partial matches on. It knows nothing of stores and timers.
///
/// A partial match waits for exactly one step. Where a pattern offers a choice, such as between repeating a step and
/// going on, the match is copied for each way.
class Matcher {
 public:
  /// One key's state.
  struct Key {
    MatchState& state;
    void* values;
  };
  using Emit = Callback<const Captures&>;

  /// `list` is the type of each key's list of values.
  Matcher(const PatternRules& rules, const Type& list) : rules_(rules), list_(list) {}

  /// Call this first for each record. Returns whether the record starts a match.
  bool look_at(const Record& record);
  /// Offers that record to the key's partial matches, and starts new ones.
  void advance(const Key& key, const Record& record, Time time);

  /// Ends the partial matches whose time is up at `time`. Those that have not become complete are passed to
  /// `timed_out`.
  void expire(const Key& key, Time time, Emit timed_out) const;
  /// The time at which the oldest partial match expires, if any does.
  [[nodiscard]] std::optional<Time> next_deadline(const MatchState& state) const;

  /// Emits the complete matches that no earlier one can affect any more, and drops those that they skip.
  void release(const Key& key, Emit match) const;

 private:
  [[nodiscard]] Captures captures(const Key& key, std::span<const Capture> all) const {
    return {rules_, all, key.values, key.state.times};
  }
  [[nodiscard]] bool holds(std::size_t step, const Record& record, const Captures& so_far);
  [[nodiscard]] bool is_ruled_out(const PartialMatch& match, const Record& record, const Captures& so_far);
  void offer(const Key& key, PartialMatch match, const Record& record);
  void take(std::vector<Capture> captures, Capture next);
  [[nodiscard]] bool has_enough(std::span<const Capture> captures) const;
  [[nodiscard]] std::int32_t first_start_after(const Captures& match) const;
  void drop_unused_values(const Key& key) const;

  const PatternRules& rules_;
  const Type& list_;
  /// For the current record: the answer of each step whose condition does not read the captures, once it is known.
  std::vector<std::optional<bool>> known_;
  std::vector<std::int32_t> starting_steps_;
  /// What the current record has led to.
  std::vector<PartialMatch> partial_;
  std::vector<PartialMatch> complete_;
  bool is_taken_ = false;
};

}  // namespace millrace::detail
