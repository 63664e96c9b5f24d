// Moves conditions toward the sources.
#include <algorithm>

#include <millrace/sql/planner/join_sides.hpp>

namespace millrace::detail::sql {
namespace {

// Returns the highest number that a condition such as `number <= 10` lets through.
std::optional<std::int64_t> limit_in(const Expression& condition, std::size_t number_column) {
  if (condition.arguments.size() != 2) return std::nullopt;
  const bool is_flipped = condition.arguments[0]->is_constant();
  const Expression& number = *condition.arguments[is_flipped ? 1 : 0];
  const Expression& bound = *condition.arguments[is_flipped ? 0 : 1];
  if (!number.is_column() || number.column != number_column || !bound.is_constant() || bound.value.is_null)
    return std::nullopt;
  if (condition.name == "=" || condition.name == (is_flipped ? ">=" : "<="))
    return std::max<std::int64_t>(bound.value.integer, 1);
  if (condition.name == (is_flipped ? ">" : "<")) return std::max<std::int64_t>(bound.value.integer, 2) - 1;
  return std::nullopt;
}

RelationPointer filter_after(const RelationPointer& input, const Exprs& parts) {
  const Expr condition = all_of(parts);
  return condition ? make_project(input->at, input, {input->column_values(), condition}, names_of(*input)) : input;
}

// The condition stays, unless the limit says all that it does. A ranking whose numbers are not used changes less.
RelationPointer filter_rank(const Relation& relation, const Exprs& parts) {
  op::Rank rank = *relation.as<op::Rank>();
  Exprs rest;
  for (const Expr& part : parts) {
    const std::optional<std::int64_t> limit = limit_in(*part, relation.columns.size() - 1);
    if (limit) rank.limit = std::min(rank.limit.value_or(*limit), *limit);
    Exprs numbers(relation.columns.size(), integer_constant(1));
    if (!limit || !substitute(part, numbers)->value.is_true()) rest.push_back(part);
  }
  return filter_after(make_rank(relation.at, relation.inputs.front(), rank), rest);
}

RelationPointer filter_join(const Relation& relation, const Exprs& parts) {
  op::Join join = *relation.as<op::Join>();
  const JoinSideColumns sides(relation.input(0), relation.input(1));
  std::vector<RelationPointer> inputs = relation.inputs;
  Exprs rest;
  for (const Expr& part : parts) {
    const std::optional<std::size_t> side = sides.side_of(part);
    if (join.type == JoinType::inner) {
      join.condition = all_of({join.condition, part});
    } else if (side && !keeps_side(join.type, 1 - *side)) {
      inputs[*side] = make_filter(inputs[*side], sides.on_its_side(part));
    } else {
      rest.push_back(part);
    }
  }
  return filter_after(make_join(relation.at, inputs[0], inputs[1], {join.type, join.condition, join.as_of}), rest);
}

// A condition that could fail must not run before the projection's own condition, which may be its guard.
RelationPointer filter_project(const Relation& relation, const Exprs& parts) {
  constexpr std::array comparisons{"=", "<>", "<", "<=", ">", ">="};
  op::Project project = *relation.as<op::Project>();
  Exprs earlier;
  Exprs rest;
  for (const Expr& part : parts) {
    const Expr moved = relation.at.blame([&] { return substitute(part, project.values); });
    const bool cannot_fail = moved->size == 3 && std::ranges::count(comparisons, moved->name) > 0;
    const bool may_move = cannot_fail || (moved->size == part->size && rest.empty() && !project.condition);
    may_move ? earlier.push_back(moved) : rest.push_back(part);
  }
  const RelationPointer input = make_filter(relation.inputs.front(), all_of(earlier));
  return filter_after(make_project(relation.at, input, project, names_of(relation)), rest);
}

}  // namespace

RelationPointer make_filter(const RelationPointer& input, const Expr& condition) {
  const Exprs parts = conjuncts_of(condition);
  if (parts.empty()) return input;
  if (input->as<op::Rank>() != nullptr) return filter_rank(*input, parts);
  if (input->as<op::Join>() != nullptr) return filter_join(*input, parts);
  return input->as<op::Project>() != nullptr ? filter_project(*input, parts) : filter_after(input, parts);
}

}  // namespace millrace::detail::sql
