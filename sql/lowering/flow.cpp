#include <millrace/sql/lowering/flow.hpp>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/core/error.hpp>

namespace millrace::detail::sql {
namespace {

std::string typed_texts(const Exprs& cells) {
  std::string text;
  for (const Expr& cell : cells)
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", cell->text, to_string(cell->type));
  return text;
}

}  // namespace

void require_repeatable(const Exprs& expressions) {
  for (const Expr& expression : expressions) {
    if (!expression || !expression->is_volatile) continue;
    throw SetupError(fmt::format(
        "{} cannot be computed for rows that change, because it may give another result when a row is taken back. "
        "Compute it before the rows can change, or in a column of a table whose PRIMARY KEY is the rows' own key",
        expression->text));
  }
}

Exprs Flow::values(const Exprs& expressions) const {
  Exprs all;
  all.reserve(expressions.size());
  for (const Expr& expression : expressions) all.push_back(value(expression));
  return all;
}

Exprs Flow::carry(const ColumnSet& needed, Exprs& cells, std::size_t offset, const std::string& side) const {
  Exprs sorted;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (needed[index]) sorted.push_back(columns[index]);
  }
  for (const Expr& column : sorted_by_text(sorted)) cell_for(column, cells);
  Exprs carried;
  for (const Expr& column : columns) {
    carried.push_back(needed[carried.size()] ? column_at(offset + cell_for(column, cells), column->type,
                                                         shortened(side + column->text), column->is_confidential)
                                             : null_of(column->type));
  }
  return carried;
}

Expr Flow::new_cell(std::size_t index, const DataType& type, const std::string& text) const {
  return column_at(index, type, depth == 0 ? text : shortened(fmt::format("{}#{}", text, depth + 1)));
}

Exprs Flow::new_cells(std::size_t first, const std::vector<AggregateCall>& calls) const {
  const std::vector<AggregateCall> sorted = sorted_calls(calls, columns);
  Exprs cells;
  for (const AggregateCall& call : calls) {
    const std::string text = substitute(call, columns).text();
    const std::size_t slot = std::ranges::find(sorted, text, &AggregateCall::text) - sorted.begin();
    cells.push_back(new_cell(first + slot, call.function->type, text));
  }
  return cells;
}

std::vector<std::string> Flow::conditions() const {
  std::vector<std::string> texts = met_conditions;
  for (const Expr& part : conjuncts_of(condition)) texts.push_back(part->text);
  std::ranges::sort(texts);
  return texts;
}

std::string Flow::describe(const Exprs& keys, const Exprs& cells) const {
  const std::vector<std::string> parts = conditions();
  return fmt::format("({}){}{} from {}{}{}", typed_texts(cells), keys.empty() ? "" : " by ", typed_texts(keys), origin,
                     parts.empty() ? "" : " where ", fmt::join(parts, " AND "));
}

}  // namespace millrace::detail::sql
