#include <millrace/sql/planner/sealing_checks.hpp>

#include <algorithm>
#include <array>

#include <fmt/format.h>

namespace millrace::detail::sql {
namespace {

// What is known of where a value comes from.
struct Provenance {
  /// It has the result of a call of SEAL in this query.
  bool is_sealed = false;
  /// It comes from a table whose store keeps it as plain text.
  bool is_stored = false;
};
using Provenances = std::vector<Provenance>;

// Follows the columns from the query's tables to its result.
class SealingCheck {
 public:
  explicit SealingCheck(const Relation& relation) : relation_(relation) {
    for (const RelationPointer& input : relation.inputs) {
      inputs_.push_back(SealingCheck(*input).results());
      columns_.insert(columns_.end(), inputs_.back().begin(), inputs_.back().end());
    }
  }

  [[nodiscard]] Provenances results() const {
    Provenances all = std::visit([this](const auto& operation) { return results(operation); }, relation_.operation);
    all.resize(relation_.columns.size());
    return all;
  }

  void refuse_sealed(Provenance value, std::string_view use) const {
    if (!value.is_sealed) return;
    relation_.at.fail(
        fmt::format("the result of SEAL cannot be {}, because sealing a value twice gives different texts. Use an id "
                    "for that, and seal the other columns",
                    use));
  }

 private:
  Provenance trace(const Expr& value, const Provenances& columns) const {
    if (!value) return {};
    if (value->is_column()) return value->column < columns.size() ? columns[value->column] : Provenance();
    Provenance all;
    for (const Expr& argument : value->arguments) {
      const Provenance each = trace(argument, columns);
      if (value->name == "SEAL" && each.is_stored && &argument == &value->arguments.back()) {
        relation_.at.fail(
            "SEAL comes too late here: a table whose rows change keeps its columns in a store, as plain text. Seal in "
            "a computed column of that table, such as `sealed_email AS SEAL(id, email)`, and select that column");
      }
      all = {all.is_sealed || each.is_sealed, all.is_stored || each.is_stored};
    }
    if (value->name == "SEAL" || value->name == "UNSEAL") return {.is_sealed = value->name == "SEAL"};
    constexpr std::array<std::string_view, 10> comparisons{
        "=", "<>", "<", "<=", ">", ">=", "IN", "IS DISTINCT FROM", "NULLIF", "ARRAY_CONTAINS"};
    if (std::ranges::count(comparisons, value->name) > 0) refuse_sealed(all, "compared");
    // A row's other fields need not be sealed.
    all.is_sealed &= value->form != Expression::Form::field && (value->type.is_text() || value->type.is_nested());
    return all;
  }

  Provenances keys(const Exprs& values, const Provenances& columns) const {
    Provenances all;
    for (const Expr& value : values)
      refuse_sealed(all.emplace_back(trace(value, columns)), "a key of GROUP BY, DISTINCT, PARTITION BY or a join");
    return all;
  }

  [[nodiscard]] Provenances with_calls(Provenances all, const std::vector<AggregateCall>& calls) const {
    for (const AggregateCall& call : calls) {
      trace(call.filter, columns_);
      const Provenance argument = trace(call.argument, columns_);
      if (call.is_distinct) refuse_sealed(argument, "an argument with DISTINCT");
      all.push_back(call.function->type.is_number() ? Provenance() : argument);
    }
    return all;
  }

  [[nodiscard]] Provenances results(const op::Scan& scan) const {
    Provenances all;
    for (const TableColumn& column : scan.table->columns) {
      Provenance& added = all.emplace_back(trace(column.computed, {}));
      added.is_stored = !added.is_sealed && scan.table->is_updated() && !scan.table->primary_key.empty();
    }
    return all;
  }

  [[nodiscard]] Provenances results(const op::Project& project) const {
    trace(project.condition, columns_);
    Provenances all;
    for (const Expr& value : project.values) all.push_back(trace(value, columns_));
    return all;
  }

  [[nodiscard]] Provenances results(const op::Union& /*all*/) const {
    Provenances all(relation_.columns.size());
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      all[index % all.size()].is_sealed |= columns_[index].is_sealed;
      all[index % all.size()].is_stored |= columns_[index].is_stored;
    }
    return all;
  }

  [[nodiscard]] Provenances results(const op::Unnest& unnest) const {
    Provenances all = columns_;
    all.resize(relation_.columns.size(), {.is_stored = trace(unnest.collection, columns_).is_stored});
    return all;
  }

  [[nodiscard]] Provenances results(const op::Windows& windows) const {
    for (const std::size_t column : windows.partition) refuse_sealed(columns_[column], "the key of a session");
    return columns_;
  }

  [[nodiscard]] Provenances results(const op::Aggregate& aggregate) const {
    return with_calls(keys(aggregate.keys, columns_), aggregate.calls);
  }

  [[nodiscard]] Provenances results(const op::Over& over) const {
    keys(over.partition, columns_);
    return with_calls(columns_, over.calls);
  }

  [[nodiscard]] Provenances results(const op::Rank& rank) const {
    keys(rank.partition, columns_);
    return columns_;
  }

  [[nodiscard]] Provenances results(const op::Match& match) const { return keys(match.partition, columns_); }

  [[nodiscard]] Provenances results(const op::Join& join) const {
    for (std::size_t side = 0; side < join.keys.size(); ++side) keys(join.keys[side], inputs_[side]);
    trace(join.condition, columns_);
    return columns_;
  }

  const Relation& relation_;
  std::vector<Provenances> inputs_;
  /// The columns of all inputs, in order.
  Provenances columns_;
};

}  // namespace

void check_sealing(const Relation& relation, const ColumnList& key) {
  const SealingCheck check(relation);
  const Provenances columns = check.results();
  for (const std::size_t column : key) check.refuse_sealed(columns[column], "part of a PRIMARY KEY");
}

}  // namespace millrace::detail::sql
