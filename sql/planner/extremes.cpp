#include <millrace/sql/planner/extremes.hpp>

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <millrace/sql/functions/function.hpp>
#include <millrace/sql/planner/join_sides.hpp>

namespace millrace::detail::sql {
namespace {

// A relation as projections, filters and perhaps windows over a base. Its expressions read the base's columns.
struct Derivation {
  [[nodiscard]] std::string text_of(const Expr& expression) const { return substitute(expression, columns)->text; }

  const Relation* base = nullptr;
  Exprs columns;
  std::set<std::string> conditions;
  const op::Windows* windows = nullptr;
  /// The column by which the windows go.
  Expr time;
};

Derivation derive(const Relation& relation) {
  const auto* project = relation.as<op::Project>();
  const auto* windows = relation.as<op::Windows>();
  if (project == nullptr && windows == nullptr) return {&relation, relation.column_values()};
  Derivation derived = derive(relation.input());
  if (project != nullptr) {
    for (const Expr& part : conjuncts_of(project->condition)) derived.conditions.insert(derived.text_of(part));
    Exprs columns;
    for (const Expr& value : project->values) columns.push_back(substitute(value, derived.columns));
    derived.columns = std::move(columns);
    return derived;
  }
  if (derived.windows != nullptr) return {&relation, relation.column_values()};
  derived.windows = windows;
  derived.time = derived.columns[windows->time];
  for (const PlanColumn& column : std::span(relation.columns).last(3)) {
    const std::string text =
        fmt::format("{}({}, {})", column.name, describe(windows->window.shape()), derived.time->text);
    derived.columns.push_back(column_at(SIZE_MAX, column.type, text));
  }
  return derived;
}

bool have_same_base(const Derivation& one, const Derivation& other) {
  const auto* scan = one.base->as<op::Scan>();
  const auto* other_scan = other.base->as<op::Scan>();
  return one.base == other.base || (scan != nullptr && other_scan != nullptr && scan->table == other_scan->table);
}

// A part of the join's condition, as `row SIGN aggregate's column + shift`.
struct Comparison {
  Expr row;
  std::string sign;
  std::size_t column = 0;
  Int128 shift = 0;
};

std::vector<Comparison> comparisons_in(const Relation& join, std::size_t side, const Derivation& results) {
  const JoinSideColumns sides(join.input(0), join.input(1));
  std::vector<Comparison> all;
  for (const Expr& part : conjuncts_of(join.as<op::Join>()->condition)) {
    const bool is_ordering = part->name == "<" || part->name == "<=" || part->name == ">" || part->name == ">=";
    const auto pair = is_ordering || part->name == "=" ? sides.across(*part) : std::nullopt;
    if (!pair) continue;
    Comparison found{(*pair)[side], part->name};
    if (is_ordering && sides.side_of(part->arguments[0]) != side) found.sign[0] = found.sign[0] == '<' ? '>' : '<';
    const ShiftedColumn other = without_intervals(substitute((*pair)[1 - side], results.columns));
    if (!other.value->is_column()) continue;
    found.column = other.value->column;
    found.shift = other.shift;
    all.push_back(found);
  }
  return all;
}

class ExtremeFinder {
 public:
  /// `results` is the other side, whose base must be an aggregate.
  ExtremeFinder(const Relation& join, std::size_t side, const Derivation& results)
      : is_window_join_(join.as<op::Join>()->method == op::Join::Method::window),
        aggregate_(*results.base->as<op::Aggregate>()),
        input_(results.base->input()),
        rows_(derive(join.input(side))),
        aggregated_(derive(input_)),
        comparisons_(comparisons_in(join, side, results)) {}

  [[nodiscard]] std::optional<ExtremeFilter> find() const {
    const auto is_of_window = [&](const Expr& key) { return role_of(key, input_) >= TimeRole::window_start; };
    if (!window_end_among(aggregate_.keys, input_) || !std::ranges::all_of(aggregate_.keys, is_of_window) ||
        !have_same_base(rows_, aggregated_) || !std::ranges::includes(rows_.conditions, aggregated_.conditions))
      return std::nullopt;
    const Exprs group = is_window_join_ ? equal_bounds() : window_of_time();
    for (const auto& [row, sign, column, shift] : comparisons_) {
      if (group.empty() || column < aggregate_.keys.size() || shift != 0) continue;
      const AggregateCall& call = aggregate_.calls[column - aggregate_.keys.size()];
      const bool is_max = call.name == "MAX";
      if ((is_max || call.name == "MIN") && !call.filter && (sign == "=" || sign == (is_max ? ">=" : "<=")) &&
          rows_.text_of(row) == aggregated_.text_of(call.argument))
        return ExtremeFilter{row, is_max, group};
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] TimeRole role_in(const Comparison& comparison) const {
    return comparison.column < aggregate_.keys.size() ? role_of(aggregate_.keys[comparison.column], input_)
                                                      : TimeRole::none;
  }

  // Returns the rows' own start and end, if the join pairs them with the same windows of the aggregate.
  [[nodiscard]] Exprs equal_bounds() const {
    Exprs bounds;
    for (const TimeRole role : {TimeRole::window_start, TimeRole::window_end}) {
      const auto found = std::ranges::find_if(comparisons_, [&](const Comparison& each) {
        return role_in(each) == role && each.sign == "=" && each.shift == 0 &&
               rows_.text_of(each.row) == aggregated_.text_of(aggregate_.keys[each.column]);
      });
      if (found == comparisons_.end()) return {};
      bounds.push_back(found->row);
    }
    return bounds;
  }

  // Returns the number of a row's tumbling window, if the join pairs the row with no other window. BETWEEN also pairs
  // a window with the rows at its very end, so those get no number.
  [[nodiscard]] Exprs window_of_time() const {
    if (aggregated_.windows == nullptr || rows_.windows != nullptr || rows_.base->as<op::Scan>() == nullptr) return {};
    const WindowShape& shape = aggregated_.windows->window.shape();
    if (shape.is_session || shape.cumulates() || shape.hop != shape.size || aggregated_.windows->zone != nullptr)
      return {};
    const std::int64_t size = shape.size.count() * 1000;
    Expr above_start;
    Expr below_end;
    for (const Comparison& each : comparisons_) {
      const TimeRole role = role_in(each);
      if ((role != TimeRole::window_start && role != TimeRole::window_end) ||
          rows_.text_of(each.row) != aggregated_.time->text)
        continue;
      const Int128 after_start = each.shift + (role == TimeRole::window_end ? size : 0);
      if (each.sign[0] != '<' && after_start >= 0) above_start = each.row;
      if (each.sign[0] != '>' && after_start <= size) below_end = each.row;
    }
    if (!above_start || !below_end) return {};
    return {make_call("WINDOW_NUMBER", TypeId::int64, {below_end},
                      strict([size, offset = shape.offset.count() * 1000](Value& out, Arguments in) {
                        out.integer = floor_div(in[0].integer - offset, size);
                        out.is_null = out.integer * size + offset == in[0].integer;
                      }))};
  }

  bool is_window_join_;
  const op::Aggregate& aggregate_;
  const Relation& input_;
  Derivation rows_;
  Derivation aggregated_;
  std::vector<Comparison> comparisons_;
};

}  // namespace

std::optional<ExtremeFilter> find_extreme_filter(const Relation& join, std::size_t side) try {
  const op::Join& operation = *join.as<op::Join>();
  if (operation.as_of || keeps_side(operation.type, side) || join.input(side).is_updated) return std::nullopt;
  const Derivation results = derive(join.input(1 - side));
  if (results.base->as<op::Aggregate>() == nullptr || results.windows != nullptr) return std::nullopt;
  return ExtremeFinder(join, side, results).find();
} catch (const TypeError&) {
  return std::nullopt;  // The expressions are too large to be compared.
}

}  // namespace millrace::detail::sql
