#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// A record that a match has taken: its position in its key's list of records, and the number of the step that took it.
using Capture = std::pair<std::int32_t, std::int32_t>;

struct PatternRules;

/// The records that a match has taken so far, in order.
struct Captures {
  [[nodiscard]] std::span<const Capture> of_step(std::size_t step) const;

  const PatternRules& rules;
  std::span<const Capture> all;
  /// The key's list of values, and their times.
  const void* values;
  std::span<const Time> times;
};

/// Throws the `Error` for a condition that asks for a value that a step has not taken.
[[noreturn]] void refuse_missing_capture(std::string_view step, std::size_t taken);

/// Which records may lie between a record and the one that the match took before it.
enum class Contiguity {
  none,
  /// Only records that do not meet the condition. So the first that meets it is taken.
  unwanted,
  /// Any records. So each record that meets the condition leads to a match of its own.
  any,
};

struct PatternStep {
  static constexpr std::int64_t no_limit = std::numeric_limits<std::int64_t>::max();

  std::string name;
  Contiguity before_first = Contiguity::unwanted;
  /// The step takes nothing, and a record that meets its condition ends the match.
  bool is_negated = false;
  std::function<bool(const Record&, const Captures&)> condition;
  /// Whether the condition looks at the captures. Otherwise it is called at most once for each record.
  bool reads_captures = false;
  std::int64_t least = 1;
  std::int64_t most = 1;
  Contiguity between_repeats = Contiguity::unwanted;
  bool is_optional = false;
  bool is_greedy = false;
};

/// Which other matches are dropped when a match is emitted, by where they start.
enum class AfterMatch { keep_all, skip_to_next, skip_past_last, skip_to_first_of_step, skip_to_last_of_step };

struct PatternRules {
  /// Throws `SetupError` if the rules are incomplete or contradict each other.
  void check() const;
  /// Signatures hold this text, so its spelling must never change.
  [[nodiscard]] std::string describe() const;
  /// Returns the number of steps if there is no step with this name.
  [[nodiscard]] std::size_t step_named(std::string_view name) const;
  /// Like `step_named`, but throws `Error` if there is no such step.
  [[nodiscard]] std::size_t existing_step(std::string_view name) const;
  /// Whether a step after this one must take a record.
  [[nodiscard]] bool requires_step_after(std::size_t step) const;
  /// Whether a `not_followed_by` comes after this step.
  [[nodiscard]] bool forbids_later_after(std::size_t step) const;

  std::vector<PatternStep> steps;
  std::optional<Duration> within;
  AfterMatch after_match = AfterMatch::keep_all;
  std::string skip_to_step;
  std::int64_t most_partial_matches = 10'000;
  /// What users are told to do about a key that has more.
  std::string advice_at_limit =
      "Raise it with max_partial_matches(). Or, under a new name, narrow the pattern with within(), next(), "
      "consecutive() or greedy()";
  /// Whether a complete match may wait without a time limit for one that has started before it.
  bool may_wait_for_ever = false;
};

/// A match in the making, which waits for one step to take a record.
struct PartialMatch {
  BOOST_HANA_DEFINE_STRUCT(PartialMatch, (std::vector<Capture>, captures),
                           // If this is the number of steps, the match waits only for its negated steps to be over.
                           (std::int32_t, awaited),
                           // No record has come since the last capture.
                           (bool, is_adjacent));
};

/// The part of a key's state that does not depend on the type of the values.
struct MatchState {
  BOOST_HANA_DEFINE_STRUCT(MatchState,
                           // Both lists are sorted by their first captures. A complete match waits while an earlier
                           // match could still make it be skipped.
                           (std::vector<PartialMatch>, partial), (std::vector<PartialMatch>, complete),
                           // The time of each value in the key's list.
                           (std::vector<Time>, times),
                           // The length of that list after its unused values were last removed.
                           (std::int64_t, compacted_size));
};

struct PatternMatching {
  std::string name;
  std::shared_ptr<const PatternRules> rules;
  const ObjectType* values = nullptr;
  /// The stored objects are pairs of a `MatchState` and a list of values. Queries are sent the partial matches.
  StoredRows rows;
  std::type_index types = typeid(void);
  std::function<void(const Outlet&, const RecordInfo&, const void* key, const Captures&)> send;
};

/// Returns the captures of the partial matches, without repeats.
[[nodiscard]] std::vector<std::span<const Capture>> distinct_captures(std::span<const PartialMatch> matches);

/// Matches leave by output 0, and partial matches that have timed out by output 1. The input must be partitioned by
/// key, and late records must have been filtered out. Throws `SetupError`.
Edge add_pattern_matching(Graph& graph, Edge input, const PatternMatching& matching);

}  // namespace millrace::detail
