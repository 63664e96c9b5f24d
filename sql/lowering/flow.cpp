#include <millrace/sql/lowering/flow.hpp>

#include <fmt/format.h>

#include <millrace/sql/aggregates/accumulators.hpp>

namespace millrace::detail::sql {
namespace {

std::string typed_texts(const Exprs& cells) {
  std::string text;
  for (const Expr& cell : cells)
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", cell->text, to_string(cell->type));
  return text;
}

}  // namespace

Exprs Flow::values(const Exprs& expressions) const {
  Exprs all;
  all.reserve(expressions.size());
  for (const Expr& expression : expressions) all.push_back(value(expression));
  return all;
}

Exprs Flow::carry(const ColumnSet& needed, Exprs& cells, std::size_t offset, const std::string& side) const {
  Exprs carried;
  for (const Expr& column : columns) {
    carried.push_back(needed[carried.size()]
                          ? column_at(offset + cell_for(column, cells), column->type, shortened(side + column->text))
                          : null_of(column->type));
  }
  return carried;
}

Expr Flow::new_cell(std::size_t index, const DataType& type, const std::string& text) const {
  return column_at(index, type, depth == 0 ? text : shortened(fmt::format("{}#{}", text, depth + 1)));
}

std::string Flow::describe(const Exprs& keys, const Exprs& cells) const {
  return fmt::format("({}){}{} from {}{}{}", typed_texts(cells), keys.empty() ? "" : " by ", typed_texts(keys), origin,
                     condition ? " where " : "", condition ? condition->text : "");
}

}  // namespace millrace::detail::sql
