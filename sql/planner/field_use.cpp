#include <millrace/sql/planner/field_use.hpp>

#include <limits>
#include <tuple>
#include <vector>

namespace millrace::detail::sql {
namespace {

// This ends the path of a value of which no field matters, as in `o IS NULL`.
constexpr std::size_t no_part = std::numeric_limits<std::size_t>::max();

FieldPath prefixed(std::size_t first, FieldPath path) {
  path.insert(path.begin(), first);
  return path;
}

class UseTracer {
 public:
  /// Notes the use of the part at `path` of the relation's column.
  void use_column(const Relation& relation, std::size_t column, const FieldPath& path) {
    if (const Use use{&relation, column, path}; known_.insert(use).second) pending_.push_back(use);
  }

  /// Does the same for an expression over the columns of the relation's inputs. The expression may be null.
  void use_value(const Relation& relation, const Expr& value, const FieldPath& path = {}) {
    if (!value) return;
    const Exprs& arguments = value->arguments;
    if (value->is_column()) return use_passed_column(relation, value->column, path);
    for (std::size_t index = 0; index < arguments.size(); ++index)
      use_value(relation, arguments[index], index == 0 ? path_in_first_argument(*value, path) : FieldPath());
  }

  /// Notes what the relation and those below it read, whichever of their columns are used.
  void use_operands(const Relation& relation) {
    std::visit([&](const auto& operation) { use_operands(relation, operation); }, relation.operation);
    for (const RelationPointer& input : relation.inputs) use_operands(*input);
  }

  /// Follows the noted uses down to the tables. Recursion would need too much stack for a long chain of views.
  [[nodiscard]] WholeUses trace() && {
    while (!pending_.empty()) {
      const auto [relation, column, path] = std::move(pending_.back());
      pending_.pop_back();
      trace_column(*relation, column, path);
    }
    return std::move(uses_);
  }

 private:
  using Use = std::tuple<const Relation*, std::size_t, FieldPath>;

  void trace_column(const Relation& relation, std::size_t column, const FieldPath& path) {
    if (const auto* scan = relation.as<op::Scan>()) {
      if (path.empty() || path.back() != no_part) uses_[scan->table.get()].insert(prefixed(column, path));
    } else if (const auto* project = relation.as<op::Project>()) {
      use_value(relation, project->values[column], path);
    } else if (relation.as<op::Union>() != nullptr) {
      for (const RelationPointer& input : relation.inputs) use_column(*input, column, path);
    } else if (relation.as<op::Aggregate>() == nullptr && relation.as<op::Match>() == nullptr) {
      use_passed_column(relation, column, path);
    }
  }

  // A function that is not named here uses all of its arguments whole.
  static FieldPath path_in_first_argument(const Expression& value, const FieldPath& path) {
    const DataType& argument = value.arguments.front()->type;
    if (value.form == Expression::Form::field) return prefixed(value.column, path);
    if (value.name == "[]") return prefixed(argument.parts.size() - 1, path);
    if (value.name == "IS NULL" || value.name == "CARDINALITY" || value.name == "MAP_KEYS") return {no_part};
    return value.name.starts_with("CAST<") && value.type.id == argument.id ? path : FieldPath();
  }

  // The relation starts with the columns of its inputs. Of the columns that it adds, only UNNEST's can hold a table's
  // value that `use_operands` has not noted.
  void use_passed_column(const Relation& relation, std::size_t column, const FieldPath& path) {
    for (const RelationPointer& input : relation.inputs) {
      if (column < input->columns.size()) return use_column(*input, column, path);
      column -= input->columns.size();
    }
    const auto* unnest = relation.as<op::Unnest>();
    if (unnest == nullptr || relation.input().columns.size() + column + 1 == relation.columns.size()) return;
    const FieldPath part = prefixed(column, path);
    use_value(relation, unnest->collection, unnest->spreads_rows() ? prefixed(0, part) : part);
  }

  void use_values(const Relation& relation, const Exprs& values) {
    for (const Expr& value : values) use_value(relation, value);
  }

  void use_calls(const Relation& relation, const std::vector<AggregateCall>& calls) {
    for (const AggregateCall& call : calls) {
      use_value(relation, call.argument, call.name == "COUNT" && !call.is_distinct ? FieldPath{no_part} : FieldPath());
      use_value(relation, call.filter);
    }
  }

  static void use_operands(const Relation& /*relation*/, const op::Scan& /*scan*/) {}
  static void use_operands(const Relation& /*relation*/, const op::Union& /*all*/) {}
  void use_operands(const Relation& relation, const op::Project& project) { use_value(relation, project.condition); }
  void use_operands(const Relation& relation, const op::Join& join) { use_value(relation, join.condition); }
  void use_operands(const Relation& relation, const op::Unnest& unnest) {
    use_value(relation, unnest.collection, {no_part});
  }
  void use_operands(const Relation& relation, const op::Windows& windows) {
    for (const std::size_t column : windows.partition) use_passed_column(relation, column, {});
  }
  void use_operands(const Relation& relation, const op::Aggregate& aggregate) {
    use_values(relation, aggregate.keys);
    use_calls(relation, aggregate.calls);
  }
  void use_operands(const Relation& relation, const op::Over& over) {
    use_values(relation, over.partition);
    use_calls(relation, over.calls);
  }
  void use_operands(const Relation& relation, const op::Rank& rank) {
    use_values(relation, rank.partition);
    for (const Ordering& ordering : rank.order) use_value(relation, ordering.value);
  }
  void use_operands(const Relation& relation, const op::Match& match) {
    use_values(relation, match.partition);
    use_values(relation, match.cells);
  }

  std::set<Use> known_;
  std::vector<Use> pending_;
  WholeUses uses_;
};

}  // namespace

WholeUses whole_uses_of(const Relation& relation) {
  UseTracer tracer;
  for (std::size_t column = 0; column < relation.columns.size(); ++column) tracer.use_column(relation, column, {});
  tracer.use_operands(relation);
  return std::move(tracer).trace();
}

WholeUses whole_uses_of_elements(const Relation& unnest) {
  UseTracer tracer;
  tracer.use_value(unnest, unnest.as<op::Unnest>()->collection);
  return std::move(tracer).trace();
}

}  // namespace millrace::detail::sql
