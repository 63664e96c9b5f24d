// MATCH_RECOGNIZE.
#include <algorithm>

#include <fmt/format.h>

#include <millrace/sql/binder/query_binder.hpp>

namespace millrace::detail::sql {
namespace {

// Binds expressions over the rows of a match. Each part that reads those rows becomes a `MatchValue`.
class MatchBinder {
 public:
  MatchBinder(const Catalog& catalog, const Bound& input, std::vector<std::string> variables, op::Match& match)
      : catalog_(catalog), input_(input), variables_(std::move(variables)), match_(match) {}

  [[nodiscard]] std::size_t step_named(const Name& name) const {
    const std::size_t step = std::ranges::find(variables_, name.text) - variables_.begin();
    if (step == variables_.size())
      name.at.fail(fmt::format("the PATTERN has no variable '{}'{}", name.text, suggest(name.text, variables_)));
    return step;
  }

  void add(const Term& term, bool is_condition, MatchExpressions& into) {
    const TermBinder binder(catalog_, input_.scope, [&](const Term& part) { return value_for(part, into); });
    into.expressions.push_back(is_condition ? binder.condition(term) : binder.bind(term));
  }

 private:
  using Kind = MatchValue::Kind;

  Expr value_for(const Term& term, MatchExpressions& into) {
    if (term.is_call("PREV") || term.is_call("NEXT")) term.at.refuse(term.function, "use LAST(A.column, 1)");
    MatchValue value;
    DataType type;
    std::string function = term.function;
    if (term.is_call("MATCH_ROWTIME")) {
      value.kind = Kind::match_time;
      type = {input_.relation->columns[match_.time].type.id, 3};
    } else if (is_aggregate(term)) {
      const AggregateCall call = row_binder(value).aggregate(term, false);
      if (call.is_distinct || call.filter) term.at.refuse("DISTINCT or FILTER within MATCH_RECOGNIZE");
      value = {Kind::aggregate, value.step, 0, cell_for(call.argument, match_.cells), call.function};
      type = call.function->type;
      function = call.name;
    } else if (term.kind == Term::Kind::name || term.is_call("FIRST") || term.is_call("LAST")) {
      type = match_.cells[read_one_row(term, value)]->type;
    } else {
      return nullptr;
    }
    into.values.push_back(value);
    return column_at(into.values.size() - 1, type,
                     fmt::format("{}({}.${}, {})", function.empty() ? "LAST" : function,
                                 value.step ? variables_[*value.step] : "*", value.cell, value.offset));
  }

  std::size_t read_one_row(const Term& term, MatchValue& value) {
    const bool is_name = term.kind == Term::Kind::name;
    const Term* offset = term.arguments.size() == 2 ? &term.arguments[1] : nullptr;
    if (!is_name && (term.arguments.empty() || term.arguments.size() > 2 ||
                     (offset != nullptr && (offset->kind != Term::Kind::literal || !offset->type.is_integer() ||
                                            offset->value.integer < 0))))
      term.at.fail(term.function + " takes a value, and perhaps a constant number of rows");
    value.kind = term.is_call("FIRST") ? Kind::first : Kind::last;
    if (offset != nullptr) value.offset = offset->value.integer;
    return value.cell = cell_for(row_binder(value).bind(is_name ? term : term.arguments.front()), match_.cells);
  }

  // Returns a binder for an expression over one row. It notes in `value` the variable that the expression's columns
  // name.
  TermBinder row_binder(MatchValue& value) const {
    return {catalog_, input_.scope, [this, &value, has_column = false](const Term& term) mutable -> Expr {
              if (term.kind != Term::Kind::name) return nullptr;
              Term column = term;
              std::optional<std::size_t> step;
              if (term.path.size() > 1 &&
                  std::ranges::count(input_.scope.columns, term.path.front().text, &Scope::Column::name) == 0) {
                step = step_named(term.path.front());
                column.path.erase(column.path.begin());
              }
              if (std::exchange(has_column, true) && step != value.step)
                term.at.fail("the columns within one function must have the same variable");
              value.step = step;
              return TermBinder(catalog_, input_.scope).bind(column);
            }};
  }

  const Catalog& catalog_;
  const Bound& input_;
  std::vector<std::string> variables_;
  op::Match& match_;
};

PatternStep step_for(const from::PatternVariable& variable, bool is_last) {
  const auto& [name, least, most, is_reluctant] = variable;
  if (most && (*most < least || *most == 0)) name.at.fail("this variable's highest number of rows is too low");
  if (is_reluctant && least == 0 && most == 1) name.at.refuse("the quantifier ??");
  const bool is_greedy = !is_reluctant && most != least && most != 1;
  if (is_greedy && is_last)
    name.at.fail(
        "a pattern cannot end with a greedy quantifier; add a variable that ends the match, or make it reluctant with "
        "?");
  return {.name = name.text,
          .before_first = Contiguity::none,
          .least = std::max(least, 1),
          .most = most ? *most : PatternStep::no_limit,
          .between_repeats = most == 1 ? Contiguity::unwanted : Contiguity::none,
          .is_optional = least == 0,
          .is_greedy = is_greedy};
}

PatternRules rules_for(Position at, const from::Match& match, const TermBinder& binder) {
  constexpr std::size_t most_variables = 100;
  constexpr std::array skips{AfterMatch::skip_past_last, AfterMatch::skip_to_next, AfterMatch::skip_to_first_of_step,
                             AfterMatch::skip_to_last_of_step};
  if (match.pattern.size() > most_variables) at.fail(fmt::format("a PATTERN may have {} variables", most_variables));
  PatternRules rules{.after_match = skips[static_cast<std::size_t>(match.skip)],
                     .skip_to_step = match.skip_to.text,
                     .advice_at_limit = "Narrow the pattern with WITHIN, or with stricter conditions",
                     .may_wait_for_ever = true};
  for (const from::PatternVariable& variable : match.pattern) {
    if (rules.step_named(variable.name.text) < rules.steps.size())
      variable.name.at.refuse("a variable that a PATTERN has twice");
    rules.steps.push_back(step_for(variable, &variable == &match.pattern.back()));
  }
  if (std::ranges::all_of(rules.steps, &PatternStep::is_optional)) at.fail("the PATTERN must need at least one row");
  if (match.within) rules.within = binder.duration(*match.within);
  try {
    rules.check();
  } catch (const SetupError& error) {
    at.fail(error.what());
  }
  return rules;
}

}  // namespace

Bound bind_match(Position at, const from::Match& match, const Bound& input, const Catalog& catalog) {
  const TermBinder binder(catalog, input.scope);
  const SortTerm& order = match.order.front();
  if (match.order.size() > 1 || order.is_descending)
    order.term.at.refuse("an ORDER BY other than the event time alone, ascending");
  op::Match operation{.time = time_column(binder.bind(order.term), *input.relation, order.term.at, "MATCH_RECOGNIZE"),
                      .pattern = {rules_for(at, match, binder)}};
  std::vector<PlanColumn> columns;
  for (const Term& key : match.partition) {
    if (key.kind != Term::Kind::name) key.at.fail("this PARTITION BY takes only columns");
    columns.push_back({key.path.back().text, operation.partition.emplace_back(binder.key(key))->type});
  }

  std::vector<std::string> variables;
  variables.reserve(match.pattern.size());
  for (const from::PatternVariable& variable : match.pattern) variables.push_back(variable.name.text);
  MatchBinder values(catalog, input, variables, operation);
  RowPattern& pattern = operation.pattern;
  pattern.conditions.resize(variables.size());
  for (const auto& [term, variable] : match.definitions) {
    MatchExpressions& condition = pattern.conditions[values.step_named(*variable)];
    if (!condition.expressions.empty()) variable->at.fail("this variable is defined twice");
    values.add(term, true, condition);
  }
  for (const auto& [term, name] : match.measures) {
    values.add(term, false, pattern.measures);
    columns.push_back({name->text, pattern.measures.expressions.back()->type,
                       term.is_call("MATCH_ROWTIME") ? TimeRole::event_time : TimeRole::none});
  }
  if (columns.empty()) at.fail("MATCH_RECOGNIZE needs PARTITION BY or MEASURES, which give it its columns");
  const RelationPointer matches = make_match(at, input.relation, operation, columns);
  return {matches, Scope::of(*matches, "")};
}

}  // namespace millrace::detail::sql
