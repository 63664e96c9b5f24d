#include <millrace/engine/operators/cep/matcher.hpp>

#include <algorithm>

namespace millrace::detail {
namespace {

std::int32_t first_record_of(const PartialMatch& match) { return match.captures.front().first; }

// Returns how many records the last step has taken.
std::int64_t repeats_in(std::span<const Capture> captures) {
  return captures.end() - std::ranges::lower_bound(captures, captures.back().second, {}, &Capture::second);
}

// Of matches that start at the same record, the one that was complete first stays first. Of those that were complete at
// once, the longest comes first, and then the one with the earlier records.
void add_complete(std::vector<PartialMatch>& fresh, std::vector<PartialMatch>& complete) {
  std::ranges::sort(fresh, [](const PartialMatch& one, const PartialMatch& other) {
    if (one.captures.size() != other.captures.size()) return one.captures.size() > other.captures.size();
    return one.captures < other.captures;
  });
  std::ranges::move(fresh, std::back_inserter(complete));
  if (!fresh.empty() && complete.size() > 1) std::ranges::stable_sort(complete, {}, first_record_of);
  fresh.clear();
}

}  // namespace

bool Matcher::look_at(const Record& record) {
  known_.assign(rules_.steps.size(), std::nullopt);
  starting_steps_.clear();
  for (std::int32_t step = 0; step < std::ssize(rules_.steps); ++step) {
    const bool fits = holds(step, record, {rules_, {}, nullptr, {}});
    if (fits) starting_steps_.push_back(step);
    if (!rules_.steps[step].is_optional || (fits && rules_.steps[step].is_greedy)) break;
  }
  return !starting_steps_.empty();
}

bool Matcher::holds(std::size_t step, const Record& record, const Captures& so_far) {
  const PatternStep& rule = rules_.steps[step];
  if (rule.reads_captures) return rule.condition(record, so_far);
  if (!known_[step]) known_[step] = rule.condition(record, so_far);
  return *known_[step];
}

void Matcher::advance(const Key& key, const Record& record, Time time) {
  MatchState& state = key.state;
  partial_.clear();
  complete_.clear();
  is_taken_ = false;
  for (PartialMatch& match : state.partial) offer(key, std::move(match), record);
  for (const std::int32_t step : starting_steps_) take({}, {static_cast<std::int32_t>(state.times.size()), step});
  state.partial.assign(std::make_move_iterator(partial_.begin()), std::make_move_iterator(partial_.end()));
  add_complete(complete_, state.complete);
  if (!is_taken_) return;
  list_.collection->put(key.values, state.times.size(),
                        [&](void* /*key*/, void* value) { list_.element->assign(value, record.value); });
  state.times.push_back(time);
}

// Whether the record meets a negated step, or belongs to a greedy step that the match has left or left out.
bool Matcher::is_ruled_out(const PartialMatch& match, const Record& record, const Captures& so_far) {
  const std::int32_t last = match.captures.back().second;
  const auto applies = [&](Contiguity contiguity) { return match.is_adjacent || contiguity != Contiguity::none; };
  for (std::int32_t step = last + 1; step < match.awaited; ++step) {
    const PatternStep& rule = rules_.steps[step];
    if ((rule.is_negated || rule.is_greedy) && applies(rule.before_first) && holds(step, record, so_far)) return true;
  }
  const PatternStep& left = rules_.steps[last];
  return left.is_greedy && match.awaited > last && repeats_in(match.captures) < left.most &&
         applies(left.between_repeats) && holds(last, record, so_far);
}

void Matcher::offer(const Key& key, PartialMatch match, const Record& record) {
  const Captures so_far = captures(key, match.captures);
  if (is_ruled_out(match, record, so_far)) return;
  match.is_adjacent = false;
  const std::int32_t last = match.captures.back().second;
  if (match.awaited == std::ssize(rules_.steps))
    return (rules_.forbids_later_after(last) ? partial_ : complete_).push_back(std::move(match));

  const PatternStep& rule = rules_.steps[match.awaited];
  const Contiguity contiguity = match.awaited == last ? rule.between_repeats : rule.before_first;
  if (holds(match.awaited, record, so_far)) {
    const Capture next{static_cast<std::int32_t>(key.state.times.size()), match.awaited};
    if (contiguity != Contiguity::any) return take(std::move(match.captures), next);
    take(match.captures, next);
  }
  if (contiguity != Contiguity::none) partial_.push_back(std::move(match));
}

// Adds a capture, and then a match for each way in which the pattern may go on.
void Matcher::take(std::vector<Capture> captures, Capture next) {
  is_taken_ = true;
  captures.push_back(next);
  const std::int64_t repeats = repeats_in(captures);
  std::int32_t step = next.second;
  if (repeats < rules_.steps[step].least) return partial_.push_back({std::move(captures), step, true});
  if (repeats < rules_.steps[step].most) partial_.push_back({captures, step, true});
  bool has_negation = false;
  while (++step < std::ssize(rules_.steps)) {
    const PatternStep& rule = rules_.steps[step];
    has_negation |= rule.is_negated;
    if (rule.is_optional) partial_.push_back({captures, step, true});
    if (!rule.is_optional && !rule.is_negated) return partial_.push_back({std::move(captures), step, true});
  }
  (has_negation ? partial_ : complete_).push_back({std::move(captures), step, true});
}

bool Matcher::has_enough(std::span<const Capture> captures) const {
  const std::int32_t last = captures.back().second;
  return repeats_in(captures) >= rules_.steps[last].least && !rules_.requires_step_after(last);
}

std::optional<Time> Matcher::next_deadline(const MatchState& state) const {
  if (!rules_.within || state.partial.empty()) return std::nullopt;
  return state.times[first_record_of(state.partial.front())] + *rules_.within;
}

void Matcher::expire(const Key& key, Time time, Emit timed_out) const {
  MatchState& state = key.state;
  const auto alive = std::ranges::find_if(state.partial, [&](const PartialMatch& match) {
    return state.times[first_record_of(match)] + *rules_.within > time;
  });
  std::vector<PartialMatch> complete;
  std::vector<PartialMatch> unfinished;
  for (PartialMatch& match : std::span(state.partial.begin(), alive)) {
    // A match that waits only for more records than it needs has not failed.
    if (match.awaited == std::ssize(rules_.steps)) {
      (rules_.forbids_later_after(match.captures.back().second) ? complete : unfinished).push_back(std::move(match));
    } else if (!has_enough(match.captures)) {
      unfinished.push_back(std::move(match));
    }
  }
  state.partial.erase(state.partial.begin(), alive);
  for (const std::span<const Capture> all : distinct_captures(unfinished)) timed_out(captures(key, all));
  add_complete(complete, state.complete);
}

// Returns the first record at which another match may start.
std::int32_t Matcher::first_start_after(const Captures& match) const {
  if (rules_.after_match == AfterMatch::keep_all) return 0;
  if (rules_.after_match == AfterMatch::skip_to_next) return match.all.front().first + 1;
  if (rules_.after_match == AfterMatch::skip_past_last) return match.all.back().first + 1;
  const std::span<const Capture> step = match.of_step(rules_.step_named(rules_.skip_to_step));
  if (step.empty()) return 0;
  return (rules_.after_match == AfterMatch::skip_to_first_of_step ? step.front() : step.back()).first;
}

void Matcher::release(const Key& key, Emit match) const {
  MatchState& state = key.state;
  std::int32_t first_start = 0;
  auto next = state.complete.begin();
  for (; next != state.complete.end(); ++next) {
    if (first_record_of(*next) < first_start) continue;
    const bool earlier_may_follow =
        !state.partial.empty() && first_record_of(state.partial.front()) < first_record_of(*next);
    if (earlier_may_follow && rules_.after_match != AfterMatch::keep_all) break;
    match(captures(key, next->captures));
    first_start = first_start_after(captures(key, next->captures));
    state.partial.erase(state.partial.begin(),
                        std::ranges::lower_bound(state.partial, first_start, {}, first_record_of));
  }
  state.complete.erase(state.complete.begin(), next);
  if (state.partial.empty() || std::ssize(state.times) > 2 * state.compacted_size + 4) drop_unused_values(key);
}

void Matcher::drop_unused_values(const Key& key) const {
  MatchState& state = key.state;
  const auto for_each_position = [&](const auto& visit) {
    for (std::vector<PartialMatch>* matches : {&state.partial, &state.complete}) {
      for (PartialMatch& match : *matches) {
        for (Capture& capture : match.captures) visit(capture.first);
      }
    }
  };
  std::int32_t kept = 0;
  if (!state.partial.empty()) {
    constexpr std::int32_t unused = -1;
    std::vector<std::int32_t> moved_to(state.times.size(), unused);
    for_each_position([&](std::int32_t position) { moved_to[position] = 0; });
    std::int32_t position = 0;
    list_.collection->for_each(key.values, [&](const void* /*key*/, const void* value) {
      if (moved_to[position] != unused) {
        list_.collection->put(key.values, kept, [&](void* /*key*/, void* to) { list_.element->assign(to, value); });
        state.times[kept] = state.times[position];
        moved_to[position] = kept++;
      }
      ++position;
    });
    for_each_position([&](std::int32_t& moved) { moved = moved_to[moved]; });
  }
  list_.collection->finish(key.values, kept);
  state.times.resize(kept);
  state.compacted_size = kept;
}

}  // namespace millrace::detail
