// The catalog's patterns. Their model searches the input depth first, where the operator works record by record.
#include <algorithm>
#include <random>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "catalog/pattern_spec.hpp"

namespace {

using Gap = PatternSpec::Gap;
using Skip = PatternSpec::Skip;
using Step = PatternSpec::Step;

std::string step_name(std::size_t step) { return {static_cast<char>('a' + step)}; }

// Formats a match like `3:9:a12,a7,c40`, with its first and last times.
std::string text_of_match(const mr::Match<Number>& match) {
  Lines taken;
  for (const auto& [step, values] : match.steps) {
    for (const Number value : values) taken.push_back(step + text_of(value));
  }
  return fmt::format("{}:{}:{}", mr::detail::millis(match.start), mr::detail::millis(match.end), fmt::join(taken, ","));
}

/// Finds the matches in one key's records.
class Search {
 public:
  /// The position of each record that was taken, with its step.
  using Taken = std::vector<std::pair<std::size_t, std::size_t>>;

  Search(const PatternSpec& spec, InputRecords records) : spec_(spec), records_(std::move(records)) {
    for (std::size_t first = 0; first < records_.size(); ++first) {
      for (std::size_t step = 0; step == 0 || (step < spec.steps.size() && spec.steps[step - 1].is_optional); ++step) {
        if (!fits(step, first, {})) continue;
        extend({{first, step}});
        if (spec.steps[step].is_greedy) break;
      }
    }
  }

  void add_lines(Lines& lines) {
    std::ranges::sort(matches_, {}, [](const auto& match) {
      return std::tuple(match.second.front().first, match.first, -std::ssize(match.second), match.second);
    });
    std::size_t first_allowed = 0;
    for (const auto& [completed_at, taken] : matches_) {
      if (taken.front().first < first_allowed) continue;
      lines.push_back(line_of(taken, ""));
      first_allowed = std::max(first_allowed, skipped_to(taken));
    }
    for (const Taken& taken : spec_.skip == Skip::nothing ? timed_out_ : std::set<Taken>())
      lines.push_back(line_of(taken, "timeout:"));
  }

 private:
  [[nodiscard]] bool fits(std::size_t step, std::size_t record, const Taken& taken) const {
    const Step& rule = spec_.steps[step];
    const Number value = *records_[record].value;
    return value % rule.modulus == rule.remainder && (!rule.rises || value > *records_[taken.front().first].value);
  }

  void extend(const Taken& taken) {
    const auto [record, last] = taken.back();
    const Step& rule = spec_.steps[last];
    const Number repeats = std::ranges::count(taken, last, &Taken::value_type::second);
    const bool may_repeat = rule.most == 0 || repeats < rule.most;
    std::vector<std::size_t> choices;
    std::size_t next = last + 1;
    for (; repeats >= rule.least && next < spec_.steps.size(); ++next) {
      if (!spec_.steps[next].is_negated) choices.push_back(next);
      if (!spec_.steps[next].is_negated && !spec_.steps[next].is_optional) break;
    }
    const bool is_enough = repeats >= rule.least && next == spec_.steps.size();
    if (may_repeat) choices.push_back(last);
    for (const std::size_t step : choices) {
      if (wait_for(step, taken, may_repeat) && !is_enough) timed_out_.insert(taken);
    }
    if (!is_enough) return;
    if (std::ranges::none_of(std::span(spec_.steps).subspan(last + 1), &Step::is_negated)) {
      matches_.emplace_back(record, taken);
    } else if (wait_for(next, taken, may_repeat)) {
      is_forbidden_until_deadline(last) ? void(matches_.emplace_back(records_.size(), taken))
                                        : void(timed_out_.insert(taken));
    }
  }

  [[nodiscard]] bool is_forbidden_until_deadline(std::size_t last) const {
    return std::ranges::any_of(std::span(spec_.steps).subspan(last + 1),
                               [](const Step& step) { return step.is_negated && step.before != Gap::none; });
  }

  // Looks for the records that `step` takes next. Returns whether it was still looking at the deadline.
  bool wait_for(std::size_t step, const Taken& taken, bool may_repeat) {
    const auto [latest, last] = taken.back();
    const Number deadline = records_[taken.front().first].time + spec_.within;
    for (std::size_t record = latest + 1; record < records_.size() && records_[record].time < deadline; ++record) {
      const auto meets = [&](std::size_t other, Gap gap) {
        return (gap != Gap::none || record == taken.back().first + 1) && fits(other, record, taken);
      };
      for (std::size_t between = last + 1; between < step; ++between) {
        const Step& passed = spec_.steps[between];
        if ((passed.is_negated || passed.is_greedy) && meets(between, passed.before)) return false;
      }
      if (step != last && may_repeat && spec_.steps[last].is_greedy && meets(last, spec_.steps[last].between))
        return false;
      if (step == spec_.steps.size()) {
        if (is_forbidden_until_deadline(last)) continue;
        matches_.emplace_back(record, taken);
        return false;
      }
      const Gap gap = step == last ? spec_.steps[step].between : spec_.steps[step].before;
      const bool takes = fits(step, record, taken);
      if (takes) {
        Taken longer = taken;
        longer.emplace_back(record, step);
        extend(longer);
      }
      if (gap == Gap::none || (takes && gap == Gap::unwanted)) return false;
    }
    return true;
  }

  [[nodiscard]] std::size_t skipped_to(const Taken& taken) const {
    Taken second = taken;
    std::erase_if(second, [](const auto& each) { return each.second != 1; });
    if (spec_.skip == Skip::to_next) return taken.front().first + 1;
    if (spec_.skip == Skip::past_last) return taken.back().first + 1;
    if (spec_.skip == Skip::nothing || second.empty()) return 0;
    return (spec_.skip == Skip::to_first_of_second ? second.front() : second.back()).first;
  }

  [[nodiscard]] std::string line_of(const Taken& taken, const std::string& label) const {
    mr::Match<Number> match{mr::detail::time_at(records_[taken.front().first].time),
                            mr::detail::time_at(records_[taken.back().first].time),
                            {}};
    for (const auto& [record, step] : taken) match.steps[step_name(step)].push_back(*records_[record].value);
    return line(records_.front().key, label + text_of_match(match));
  }

  const PatternSpec& spec_;
  InputRecords records_;
  /// Each match, after the position of the record that made it complete.
  std::vector<std::pair<std::size_t, Taken>> matches_;
  std::set<Taken> timed_out_;
};

Operation random_patterns(const std::string& name, bool may_skip) {
  return {.name = name,
          .results = Operation::Results::untimed_stream,
          .build =
              [=](const Scenario& scenario, mr::Topology& topology) {
                build_pattern(PatternSpec::random(scenario, may_skip), scenario, topology);
              },
          .model =
              [=](const Scenario& scenario) {
                const PatternSpec spec = PatternSpec::random(scenario, may_skip);
                Lines lines;
                std::map<std::string, InputRecords> keys;
                for (const InputRecord& record : on_time(scenario, lines)) keys[record.key].push_back(record);
                for (std::string& late : lines) late.erase(late.find('@'));
                for (const auto& [key, records] : keys) Search(spec, records).add_lines(lines);
                return lines;
              },
          .transient_parts = "Qtv"};
}

Operation silence() {
  return {.name = "silent_for",
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                const auto silences =
                    scenario.stream(topology, "a").group_by_key().silent_for("silences", mr::Duration(scenario.span));
                silences.to(scenario.prefix + "out");
                write_late(scenario, silences.late());
              },
          .model =
              [](const Scenario& scenario) {
                Lines lines;
                const InputRecords records = on_time(scenario, lines);
                for (auto record = records.begin(); record != records.end(); ++record) {
                  const auto next = std::ranges::find(record + 1, records.end(), record->key, &InputRecord::key);
                  if (next == records.end() || next->time >= record->time + scenario.span)
                    lines.push_back(line(record->key, text_of(record->value), record->time + scenario.span));
                }
                return lines;
              },
          .transient_parts = "Qtv"};
}

mr::Pattern<Number> with_step(const std::optional<mr::Pattern<Number>>& before, const std::string& name,
                              const Step& step, const auto& fits) {
  if (!before) return mr::Pattern<Number>(name, fits);
  if (step.is_negated)
    return step.before == Gap::none ? before->not_next(name, fits) : before->not_followed_by(name, fits);
  if (step.before == Gap::none) return before->next(name, fits);
  return step.before == Gap::any ? before->followed_by_any(name, fits) : before->followed_by(name, fits);
}

Step random_step(std::mt19937& random, const PatternSpec& so_far) {
  const auto below = [&](Number limit) { return static_cast<Number>(random() % limit); };
  Step step{.modulus = 2 + below(2), .remainder = below(2)};
  const bool has_first_value = std::ranges::any_of(so_far.steps, [](const Step& each) { return !each.is_optional; });
  step.rises = has_first_value && below(4) == 0;
  // More choices than one would make too many matches.
  const bool may_choose = std::ranges::none_of(so_far.steps, [](const Step& each) {
    return each.before == Gap::any || each.between == Gap::any || each.most == 0;
  });
  step.is_negated = !so_far.steps.empty() && below(5) == 0;
  if (!so_far.steps.empty()) step.before = static_cast<Gap>(below(may_choose && !step.is_negated ? 3 : 2));
  if (step.is_negated) return step;
  step.is_optional = below(6) == 0;
  if (below(3) > 0) return step;
  step.least = 1 + below(2);
  step.most = may_choose && below(2) == 0 ? 0 : 2 + below(2);
  step.between = static_cast<Gap>(below(may_choose && step.most > 0 && step.before != Gap::any ? 3 : 2));
  step.is_greedy = below(3) == 0;
  return step;
}

}  // namespace

PatternSpec PatternSpec::random(const Scenario& scenario, bool may_skip) {
  std::mt19937 random(static_cast<unsigned>((scenario.span * 100 + scenario.other_span) * 100 + scenario.max_delay));
  for (;;) {
    PatternSpec spec{.within = 4 + std::min<Number>(scenario.span, 12) + scenario.other_span};
    if (may_skip) spec.skip = static_cast<Skip>(1 + random() % 4);
    for (auto count = 2 + random() % 3; count > 0; --count) spec.steps.push_back(random_step(random, spec));
    try {
      spec.pattern().rules().check();
      return spec;
    } catch (const mr::SetupError&) {
      continue;
    }
  }
}

mr::Pattern<Number> PatternSpec::pattern() const {
  std::optional<mr::Pattern<Number>> made;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Step step = steps[index];
    const auto fits = [step](Number value) { return value % step.modulus == step.remainder; };
    const auto rises = [fits](Number value, const mr::MatchSoFar<Number>& match) {
      std::size_t first = 0;
      while (match[step_name(first)].empty()) ++first;
      return fits(value) && value > match[step_name(first)].front();
    };
    made = step.rises ? with_step(made, step_name(index), step, rises) : with_step(made, step_name(index), step, fits);
    made = step.most == 0 ? made->times_or_more(step.least) : made->times(step.least, step.most);
    if (step.between != Gap::unwanted)
      made = step.between == Gap::none ? made->consecutive() : made->allow_combinations();
    if (step.is_optional) made = made->optional();
    if (step.is_greedy) made = made->greedy();
  }
  const mr::Pattern<Number> timed = made.value().within(mr::Duration(within));
  return std::vector{timed, timed.skip_to_next(), timed.skip_past_last(), timed.skip_to_first("b"),
                     timed.skip_to_last("b")}
      .at(static_cast<std::size_t>(skip));
}

std::string PatternSpec::text() const {
  std::vector<Number> numbers{within, static_cast<Number>(skip)};
  for (const Step& step : steps) {
    numbers.insert(numbers.end(), {step.modulus, step.remainder, Number{step.rises}, static_cast<Number>(step.before),
                                   Number{step.is_negated}, step.least, step.most, static_cast<Number>(step.between),
                                   Number{step.is_optional}, Number{step.is_greedy}});
  }
  return fmt::format("{}", fmt::join(numbers, ","));
}

void build_pattern(const PatternSpec& spec, const Scenario& scenario, mr::Topology& topology) {
  const auto matches = scenario.stream(topology, "a").group_by_key().match("matches", spec.pattern());
  matches.map(text_of_match).to(scenario.prefix + "out");
  write_late(scenario, matches.late());
  if (spec.skip != Skip::nothing) return;
  matches.timed_out()
      .map([](const mr::Match<Number>& match) { return "timeout:" + text_of_match(match); })
      .to(scenario.prefix + "out");
}

void add_pattern_operations(std::vector<Operation>& all) {
  all.insert(all.end(), {random_patterns("patterns and their timeouts", false),
                         random_patterns("patterns that skip", true), silence()});
}
