#include <millrace/engine/operators/cep/pattern.hpp>

#include <algorithm>
#include <array>

#include <fmt/format.h>

namespace millrace::detail {
namespace {

// Returns what is wrong with a step, or null.
const char* fault_of_step(const PatternRules& rules, std::size_t index) {
  const PatternStep& step = rules.steps[index];
  if (rules.step_named(step.name) != index) return "has the name of an earlier step";
  if (step.least < 1 || step.most < step.least)
    return "needs times(least, most) with 1 <= least <= most; for none at all, add optional()";
  if (step.is_negated && (step.most > 1 || step.is_optional))
    return "must not occur, so it can be neither repeated nor optional";
  if (step.is_negated && rules.steps[index - 1].is_optional)
    return "must not occur, so it cannot follow an optional step";
  if (step.most == 1 && step.between_repeats != Contiguity::unwanted)
    return "is not repeated, so it takes neither consecutive() nor allow_combinations()";
  if (step.is_greedy && step.least == step.most && !step.is_optional)
    return "has a fixed number of records, so it cannot be greedy";
  if (step.is_greedy && !rules.requires_step_after(index))
    return "is greedy, so a required step must follow it and show where it ends";
  if (!step.is_negated && !rules.within && !rules.requires_step_after(index) && rules.forbids_later_after(index))
    return "is followed only by something that must not occur, so the pattern needs within() to say for how long";
  return nullptr;
}

// Whether a match can be complete while one that has started earlier is not. If all matches have the same length, that
// takes a step which waits, and which may pass over a record that it takes for a later match.
bool can_overtake(const PatternRules& rules) {
  const auto varies = [](const PatternStep& step) { return step.least != step.most || step.is_optional; };
  const auto has_gap = [&](Contiguity contiguity) {
    return std::ranges::any_of(rules.steps, [&](const PatternStep& step) {
      return (&step != rules.steps.data() && step.before_first == contiguity) ||
             (step.most > 1 && step.between_repeats == contiguity);
    });
  };
  return std::ranges::any_of(rules.steps, varies) || has_gap(Contiguity::any) ||
         (has_gap(Contiguity::unwanted) && std::ranges::any_of(rules.steps, &PatternStep::reads_captures));
}

}  // namespace

std::span<const Capture> Captures::of_step(std::size_t step) const {
  return std::ranges::equal_range(all, static_cast<std::int32_t>(step), {}, &Capture::second);
}

void refuse_missing_capture(std::string_view step, std::size_t taken) {
  throw Error(
      fmt::format("a condition asks for a value of the pattern's step '{}', which has taken {} so far; check empty() "
                  "or size() first",
                  step, taken));
}

std::size_t PatternRules::existing_step(std::string_view name) const {
  const std::size_t step = step_named(name);
  if (step == steps.size()) throw Error(fmt::format("the pattern has no step named '{}'", name));
  return step;
}

std::size_t PatternRules::step_named(std::string_view name) const {
  return std::ranges::find(steps, name, &PatternStep::name) - steps.begin();
}

bool PatternRules::requires_step_after(std::size_t step) const {
  return std::ranges::any_of(std::span(steps).subspan(step + 1),
                             [](const PatternStep& later) { return !later.is_negated && !later.is_optional; });
}

bool PatternRules::forbids_later_after(std::size_t step) const {
  return std::ranges::any_of(std::span(steps).subspan(step + 1), [](const PatternStep& later) {
    return later.is_negated && later.before_first != Contiguity::none;
  });
}

void PatternRules::check() const {
  for (std::size_t index = 0; index < steps.size(); ++index) {
    if (const char* fault = fault_of_step(*this, index))
      throw SetupError(fmt::format("the pattern's step '{}' {}", steps[index].name, fault));
  }
  if (within) check_duration("a pattern's within()", *within, Duration(1));
  if (most_partial_matches < 1) throw SetupError("a pattern's max_partial_matches() must be at least 1");
  const std::size_t target = step_named(skip_to_step);
  if (after_match >= AfterMatch::skip_to_first_of_step && (target == steps.size() || steps[target].is_negated))
    throw SetupError(
        fmt::format("the pattern cannot skip to '{}', since no step of that name takes records", skip_to_step));
  if (after_match != AfterMatch::keep_all && !within && !may_wait_for_ever && can_overtake(*this)) {
    throw SetupError(
        "this pattern skips, so a match must wait until all that have started before it are settled. It could wait for "
        "ever; limit the wait with within()");
  }
}

std::string PatternRules::describe() const {
  constexpr std::array orders{"next", "then", "then any"};
  constexpr std::array repeats{" consecutive", "", " in any combination"};
  constexpr std::array skips{"nothing", "to the next record", "past the last record", "to the first ", "to the last "};
  std::string text;
  for (const PatternStep& step : steps) {
    if (!text.empty())
      text += fmt::format(" {}{} ", orders[static_cast<std::size_t>(step.before_first)], step.is_negated ? " not" : "");
    text += step.name;
    if (step.most > 1) {
      text +=
          fmt::format("{{{},{}}}{}", step.least, step.most == PatternStep::no_limit ? "" : std::to_string(step.most),
                      repeats[static_cast<std::size_t>(step.between_repeats)]);
    }
    text += fmt::format("{}{}", step.is_optional ? " optional" : "", step.is_greedy ? " greedy" : "");
  }
  if (within) text += " within " + to_string(*within);
  return fmt::format("{}, skipping {}{}", text, skips[static_cast<std::size_t>(after_match)], skip_to_step);
}

std::vector<std::span<const Capture>> distinct_captures(std::span<const PartialMatch> matches) {
  std::vector<std::span<const Capture>> all;
  for (const PartialMatch& match : matches) all.emplace_back(match.captures);
  std::ranges::sort(all, std::ranges::lexicographical_compare);
  all.erase(std::ranges::unique(all, std::ranges::equal).begin(), all.end());
  return all;
}

}  // namespace millrace::detail
