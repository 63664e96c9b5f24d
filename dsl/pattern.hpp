#pragma once

#include <map>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include <millrace/dsl/stream.hpp>
#include <millrace/engine/operators/cep/pattern.hpp>

namespace millrace {

/// The records that have matched a pattern, or a part of it. `start` and `end` are the times of the first and the last.
template <class V>
struct Match {
  /// Returns the values that a step has taken, in order. Throws `Error` if the pattern has no such step.
  [[nodiscard]] const std::vector<V>& operator[](const std::string& step) const {
    const auto found = steps.find(step);
    if (found == steps.end()) throw Error("the pattern has no step named '" + step + "' that takes records");
    return found->second;
  }

  using Steps = std::map<std::string, std::vector<V>>;
  BOOST_HANA_DEFINE_STRUCT(Match, (Time, start), (Time, end), (Steps, steps));
};

namespace detail {

/// A view of the values that a step has taken. A step may have taken none, so asking for a missing value throws
/// `Error`.
template <class View>
struct TakenValues : View {
  [[nodiscard]] const auto& front() const { return (*this)[0]; }
  [[nodiscard]] const auto& back() const { return (*this)[this->size() - 1]; }
  [[nodiscard]] const auto& operator[](std::size_t index) const {
    if (index >= this->size()) refuse_missing_capture(step, this->size());
    return this->begin()[static_cast<std::ptrdiff_t>(index)];
  }

  std::string_view step;
};

}  // namespace detail

/// What a match has taken before the record that a condition is asked about. It is valid only during that call.
template <class V>
class MatchSoFar {
 public:
  explicit MatchSoFar(const detail::Captures& captures) : captures_(captures) {}

  /// Returns the values that a step has taken, in order, as a range with `size`, `empty`, `front`, `back` and `[]`.
  [[nodiscard]] auto operator[](std::string_view name) const {
    const std::size_t step = captures_.rules.existing_step(name);
    const auto value_of = [values = captures_.values](const detail::Capture& capture) -> const V& {
      return detail::as<std::vector<V>>(values)[capture.first];
    };
    const auto values = std::views::transform(captures_.of_step(step), value_of);
    return detail::TakenValues<std::decay_t<decltype(values)>>{values, captures_.rules.steps[step].name};
  }

 private:
  const detail::Captures& captures_;
};

/// A sequence of steps that a key's records must follow in time order. Pass it to `Grouped::match`. Each function
/// returns a changed copy. A mistake throws `SetupError`, at the latest in `match`.
///
/// A step has a name and a condition, which takes `(const V&)` or `(const V&, const MatchSoFar<V>&)` and returns a
/// bool. It may also be a pointer to a member. A step without a condition fits every record.
template <class V>
class Pattern {
  static_assert(!std::is_same_v<V, bool>, "a pattern cannot match plain bools; map them to a struct or a number");

  struct AnyRecord {
    bool operator()(const V& /*value*/) const { return true; }
  };
  using Contiguity = detail::Contiguity;
  using AfterMatch = detail::AfterMatch;

 public:
  /// Starts a pattern with its first step.
  template <class F = AnyRecord>
  explicit Pattern(const std::string& step, F condition = {}) {
    add(step, condition, Contiguity::unwanted, false);
  }

  /// Adds a step that takes the key's very next record.
  template <class F = AnyRecord>
  [[nodiscard]] Pattern next(const std::string& step, F condition = {}) const {
    return Pattern(*this).add(step, condition, Contiguity::none, false);
  }
  /// Adds a step that takes the first later record that fits.
  template <class F = AnyRecord>
  [[nodiscard]] Pattern followed_by(const std::string& step, F condition = {}) const {
    return Pattern(*this).add(step, condition, Contiguity::unwanted, false);
  }
  /// Adds a step that takes any later record that fits. Each leads to a match of its own.
  template <class F = AnyRecord>
  [[nodiscard]] Pattern followed_by_any(const std::string& step, F condition = {}) const {
    return Pattern(*this).add(step, condition, Contiguity::any, false);
  }
  /// The key's very next record must not fit. That record may be taken by the next step.
  template <class F = AnyRecord>
  [[nodiscard]] Pattern not_next(const std::string& step, F condition = {}) const {
    return Pattern(*this).add(step, condition, Contiguity::none, true);
  }
  /// No record may fit until the next step has taken one. If there is no next step, none may until `within` is over.
  template <class F = AnyRecord>
  [[nodiscard]] Pattern not_followed_by(const std::string& step, F condition = {}) const {
    return Pattern(*this).add(step, condition, Contiguity::unwanted, true);
  }

  /// These repeat the last step. Records that do not fit may lie between those that it takes.
  [[nodiscard]] Pattern times(std::int64_t count) const { return times(count, count); }
  [[nodiscard]] Pattern times(std::int64_t least, std::int64_t most) const {
    if (rules_.steps.back().most != 1)
      throw SetupError("the pattern's step '" + rules_.steps.back().name + "' is already repeated");
    return with_step(&Step::least, least).with_step(&Step::most, most);
  }
  [[nodiscard]] Pattern times_or_more(std::int64_t least) const { return times(least, Step::no_limit); }
  [[nodiscard]] Pattern one_or_more() const { return times_or_more(1); }

  /// No other record may lie between those that the last step takes.
  [[nodiscard]] Pattern consecutive() const { return with_step(&Step::between_repeats, Contiguity::none); }
  /// The last step may also pass over records that fit. Each choice leads to a match of its own.
  [[nodiscard]] Pattern allow_combinations() const { return with_step(&Step::between_repeats, Contiguity::any); }
  /// The last step takes as many records as it can before the match goes on.
  [[nodiscard]] Pattern greedy() const { return with_step(&Step::is_greedy, true); }
  /// The last step may be left out.
  [[nodiscard]] Pattern optional() const { return with_step(&Step::is_optional, true); }

  /// All records of a match must be less than `span` after its first.
  [[nodiscard]] Pattern within(Duration span) const {
    if (rules_.within)
      throw SetupError("a pattern takes only one within(), which applies to all of its steps together");
    return with(&Rules::within, std::optional(span));
  }

  /// By default, matches may overlap. After this call, a match drops all others that start at or before its last
  /// record.
  [[nodiscard]] Pattern skip_past_last() const { return skip(AfterMatch::skip_past_last); }
  /// A match drops those that start at its own first record.
  [[nodiscard]] Pattern skip_to_next() const { return skip(AfterMatch::skip_to_next); }
  /// A match drops those that start before the first, or the last, record that this step has taken.
  [[nodiscard]] Pattern skip_to_first(const std::string& step) const {
    return skip(AfterMatch::skip_to_first_of_step, step);
  }
  [[nodiscard]] Pattern skip_to_last(const std::string& step) const {
    return skip(AfterMatch::skip_to_last_of_step, step);
  }

  /// A record fails if it gives its key more partial matches than this. The default is 10,000.
  [[nodiscard]] Pattern max_partial_matches(std::int64_t count) const {
    return with(&Rules::most_partial_matches, count);
  }

  /// For the library's own use.
  [[nodiscard]] const detail::PatternRules& rules() const { return rules_; }

 private:
  using Rules = detail::PatternRules;
  using Step = detail::PatternStep;

  template <class F>
  Pattern& add(const std::string& name, F condition, Contiguity contiguity, bool is_negated) {
    constexpr bool reads_captures = !std::is_invocable_r_v<bool, const F&, const V&>;
    const auto holds = [condition](const detail::Record& record, [[maybe_unused]] const detail::Captures& captures) {
      if constexpr (!reads_captures) {
        return static_cast<bool>(detail::call<std::monostate, V>(condition, record));
      } else if constexpr (std::is_invocable_r_v<bool, const F&, const V&, const MatchSoFar<V>&>) {
        detail::refuse_narrowing<F, const V, const MatchSoFar<V>>();
        return static_cast<bool>(condition(record.value_as<V>(), MatchSoFar<V>(captures)));
      } else {
        static_assert(!reads_captures,
                      "a step's condition must take (const Value&) or (const Value&, const MatchSoFar<Value>&), and "
                      "return a bool");
        return false;
      }
    };
    rules_.steps.push_back({name, contiguity, is_negated, holds, reads_captures});
    return *this;
  }

  template <class T>
  [[nodiscard]] Pattern with(T Rules::* member, T value) const {
    Pattern changed = *this;
    changed.rules_.*member = std::move(value);
    return changed;
  }

  template <class T>
  [[nodiscard]] Pattern with_step(T Step::* member, T value) const {
    Pattern changed = *this;
    changed.rules_.steps.back().*member = value;
    return changed;
  }

  [[nodiscard]] Pattern skip(AfterMatch after_match, const std::string& step = "") const {
    return with(&Rules::after_match, after_match).with(&Rules::skip_to_step, step);
  }

  Rules rules_;
};

/// The matches of a pattern. Each has the time of the record or the deadline that has settled it.
template <class K, class V>
class Matches : public WithLate<K, Match<V>, V> {
 public:
  using WithLate<K, Match<V>, V>::WithLate;

  /// Returns the partial matches that were not complete when the pattern's `within` was over.
  [[nodiscard]] Stream<K, Match<V>> timed_out() const {
    return Stream<K, Match<V>>(this->cursor().keyed_at({this->cursor().edge.from, 1}));
  }
};

namespace detail {

template <class V>
Match<V> match_of(const Captures& captures) {
  Match<V> match{captures.times[captures.all.front().first], captures.times[captures.all.back().first], {}};
  for (const PatternStep& step : captures.rules.steps) {
    if (step.is_negated) continue;
    const auto taken = MatchSoFar<V>(captures)[step.name];
    match.steps[step.name].assign(taken.begin(), taken.end());
  }
  return match;
}

/// `result_of` makes each result from the captures of a match. Returns the results' edge and the lateness filter.
template <class K, class V, class ResultOf>
std::pair<Cursor, Edge> add_pattern(const Cursor& records, const std::string& name, const Pattern<V>& pattern,
                                    ResultOf result_of) {
  using Stored = std::pair<MatchState, std::vector<V>>;
  const auto rules = std::make_shared<const PatternRules>(pattern.rules());
  const auto send_partial = [rules](const Outlet& outlet, const RecordInfo& info, const void* key, const void* stored) {
    const auto& [state, values] = as<Stored>(stored);
    std::vector<Match<V>> matches;
    for (const std::span<const Capture> all : distinct_captures(state.partial))
      matches.push_back(match_of<V>({*rules, all, &values, state.times}));
    outlet.send({info, key, &matches});
  };
  const auto send = [result_of](const Outlet& outlet, const RecordInfo& info, const void* key, const Captures& match) {
    const auto result = result_of(match);
    outlet.send({info, key, &result});
  };
  const PatternMatching matching{.name = name,
                                 .rules = rules,
                                 .values = &object_type<V>(),
                                 .rows = {&object_type<K>(), std::make_shared<ObjectTypeOf<Stored>>(), send_partial,
                                          &type_of<std::vector<Match<V>>>()},
                                 .types = typeid(std::pair<K, std::vector<Match<V>>>),
                                 .send = send};
  const Cursor on_time = records.at(add_lateness_filter(*records.graph, records.edge), records.arrival);
  return {records.keyed_at(add_pattern_matching(*records.graph, on_time.by_key<K, V>(name), matching)), on_time.edge};
}

}  // namespace detail
}  // namespace millrace
