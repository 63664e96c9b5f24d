// Chooses how a join is computed, from the shape of its condition.
#include <algorithm>

#include <fmt/format.h>

#include <millrace/sql/functions/casts.hpp>
#include <millrace/sql/planner/join_sides.hpp>

namespace millrace::detail::sql {
namespace {

bool is_time_column(const Expr& value, const Relation& input) {
  return value->is_column() && input.columns[value->column].is_time();
}

// Looks for a lower and an upper bound on the right time minus the left one. The conditions stay in the residual, so
// the bounds may be wider than they say.
bool find_time_bounds(op::Join& join, const JoinSideColumns& sides, const Relation& left, const Relation& right) {
  std::optional<Int128> lowest;
  std::optional<Int128> highest;
  for (const Expr& part : conjuncts_of(join.condition)) {
    const bool is_less = part->name == "<" || part->name == "<=";
    const bool is_greater = part->name == ">" || part->name == ">=";
    const auto pair = is_less || is_greater || part->name == "=" ? sides.across(*part) : std::nullopt;
    if (!pair) continue;
    const ShiftedColumn one = without_intervals((*pair)[0]);
    const ShiftedColumn other = without_intervals((*pair)[1]);
    if (!is_time_column(one.value, left) || !is_time_column(other.value, right)) continue;
    const std::array times{one.value->column, other.value->column};
    if ((lowest || highest) && join.times != times) continue;
    join.times = times;
    const Int128 bound = one.shift - other.shift;
    const bool is_left_first = sides.side_of(part->arguments[0]) == 0U;
    if (!(is_left_first ? is_greater : is_less)) lowest = std::max(lowest.value_or(bound), bound);
    if (!(is_left_first ? is_less : is_greater)) highest = std::min(highest.value_or(bound), bound);
  }
  if (!lowest || !highest) return false;
  const auto rounded_up = [](Int128 micros) {
    return Duration(static_cast<std::int64_t>((std::max<Int128>(micros, 0) + 999) / 1000));
  };
  join.bounds = {rounded_up(-*lowest), rounded_up(*highest)};
  return true;
}

void find_keys(op::Join& join, const JoinSideColumns& sides) {
  Exprs rest;
  for (const Expr& part : conjuncts_of(join.condition)) {
    const auto pair = part->name == "=" ? sides.across(*part) : std::nullopt;
    const bool is_key = pair.has_value();
    // As keys, two NaNs are equal.
    if (!is_key || (*pair)[0]->type.is_real()) rest.push_back(part);
    for (std::size_t side = 0; is_key && side < 2; ++side) join.keys[side].push_back((*pair)[side]);
  }
  join.residual = all_of(rest);
}

bool find_window(op::Join& join, const Relation& left, const Relation& right) {
  const auto find_pair = [&](TimeRole role) {
    for (std::size_t index = 0; index < join.keys[0].size(); ++index) {
      if (role_of(join.keys[0][index], left) != role || role_of(join.keys[1][index], right) != role) continue;
      join.times = {join.keys[0][index]->column, join.keys[1][index]->column};
      return true;
    }
    return false;
  };
  return find_pair(TimeRole::window_start) && find_pair(TimeRole::window_end);
}

// The keys must be those of the table, in their order and of their types.
void plan_temporal_join(Position at, op::Join& join, const JoinSideColumns& sides, const Relation& left,
                        const Relation& right) {
  if (join.type != JoinType::inner && join.type != JoinType::left) at.refuse("a RIGHT or FULL temporal join");
  const std::optional<ColumnList> key = versioned_key_of(right);
  if (!key) {
    at.fail(
        "FOR SYSTEM_TIME AS OF needs a table with a PRIMARY KEY and a WATERMARK, or a view that keeps each key's "
        "latest row by ROW_NUMBER");
  }
  find_keys(join, sides);
  Exprs ordered;
  for (const std::size_t column : *key) {
    const auto is_it = [&](const Expr& each) {
      const Expression& plain = each->name.starts_with("CAST<") ? *each->arguments.front() : *each;
      return plain.is_column() && plain.column == column;
    };
    const std::size_t index = std::ranges::find_if(join.keys[1], is_it) - join.keys[1].begin();
    if (index == join.keys[1].size())
      at.fail(fmt::format("this join needs an equality for the key column '{}'", right.columns[column].name));
    ordered.push_back(cast(join.keys[0][index], right.columns[column].type, nullptr, OnFailure::null));
  }
  if (ordered != join.keys[0]) join.residual = join.condition;
  join.keys = {ordered, {}};
  join.method = op::Join::Method::temporal;
  join.times[0] = *join.as_of;
  if (left.is_updated) at.refuse("a temporal join whose left rows change");
}

void choose_join_method(op::Join& join, const JoinSideColumns& sides, const Relation& left, const Relation& right) {
  using Method = op::Join::Method;
  find_keys(join, sides);
  join.method = find_window(join, left, right)               ? Method::window
                : find_time_bounds(join, sides, left, right) ? Method::interval
                                                             : Method::regular;
  for (std::size_t index = 0; index < join.keys[0].size(); ++index) {
    const DataType type = *common_type(join.keys[0][index]->type, join.keys[1][index]->type);
    for (Exprs& keys : join.keys) keys[index] = cast(keys[index], type, nullptr, OnFailure::null);
  }
}

bool keeps_role(const op::Join& join, std::size_t side, std::size_t column, TimeRole role) {
  using Method = op::Join::Method;
  if (join.method == Method::regular || keeps_side(join.type, 1 - side)) return false;
  if (join.method == Method::window) return role >= TimeRole::window_start;
  return column == join.times[side] && (side == 0 || join.method == Method::interval);
}

}  // namespace

RelationPointer make_join(Position at, const RelationPointer& left, const RelationPointer& right, op::Join join) {
  const JoinSideColumns sides(*left, *right);
  Relation relation{.at = at, .inputs = {left, right}};
  std::array<Exprs, 2> earlier;
  Exprs rest;
  for (const Expr& part : conjuncts_of(join.condition)) {
    const std::optional<std::size_t> side = sides.side_of(part);
    const bool may_move = side && !keeps_side(join.type, *side) && (!join.as_of || *side == 0);
    may_move ? earlier[*side].push_back(sides.on_its_side(part)) : rest.push_back(part);
  }
  for (const std::size_t side : {0, 1})
    relation.inputs[side] = make_filter(relation.inputs[side], all_of(earlier[side]));
  join.condition = all_of(rest);
  join.as_of ? plan_temporal_join(at, join, sides, relation.input(0), relation.input(1))
             : choose_join_method(join, sides, relation.input(0), relation.input(1));
  relation.is_updated = join.method == op::Join::Method::regular &&
                        (join.type != JoinType::inner || relation.input(0).is_updated || relation.input(1).is_updated);
  for (const std::size_t side : {0, 1}) {
    for (std::size_t index = 0; PlanColumn column : relation.input(side).columns) {
      if (!keeps_role(join, side, index++, column.role)) column.role = TimeRole::none;
      relation.columns.push_back(std::move(column));
    }
  }
  relation.operation = std::move(join);
  return finish_relation(std::move(relation));
}

}  // namespace millrace::detail::sql
