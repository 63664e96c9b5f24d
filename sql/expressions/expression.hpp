#pragma once

#include <bit>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <millrace/sql/types/value.hpp>

namespace millrace::detail::sql {

/// Chooses rows of a batch, with one bit for each.
using Mask = std::uint32_t;

template <class Visit>
[[gnu::always_inline]] inline void for_each_row(Mask rows, const Visit& visit) {
  for (; rows != 0; rows &= rows - 1) visit(std::countr_zero(rows));
}

/// An expression's values for the rows of a batch. They stay where they are, such as in the input's rows.
struct Vector {
  [[nodiscard]] const Value& operator[](int row) const { return rows[row & row_bits][offset]; }

  const Value* const* rows = nullptr;
  std::size_t offset = 0;
  /// It is 0 for a constant, so that all rows share one value.
  int row_bits = -1;
};

/// Computes a function for the chosen rows. It may run on several threads at once, and throws `Error` for a value that
/// it cannot take.
using Kernel = std::function<void(std::span<const Vector> arguments, Mask rows, Value* results)>;

struct Expression;
using Expr = std::shared_ptr<const Expression>;
using Exprs = std::vector<Expr>;

/// An expression whose names and types have been resolved. It never changes, so plans and threads share it.
struct Expression {
  enum class Form {
    column,
    constant,
    call,
    /// The field at position `column` of the one ROW among the arguments. It is read in place.
    field,
    /// This and the following forms evaluate an argument only for the rows that need it.
    conjunction,
    disjunction,
    /// The arguments are conditions and results in turn, and then the result for all other rows.
    choice,
    coalesce,
  };

  [[nodiscard]] bool is_column() const { return form == Form::column; }
  [[nodiscard]] bool is_constant() const { return form == Form::constant; }

  Form form = Form::constant;
  DataType type;
  /// The name of the function or the operator.
  std::string name;
  Exprs arguments;
  std::size_t column = 0;
  Value value;
  /// A `Vector` reads a constant through this.
  const Value* address_of_value = nullptr;
  Kernel kernel;
  /// Where the script has the expression, for errors at run time.
  std::string place;
  /// Evaluating it twice for one row may give different results. `make_expression` passes this on from the arguments.
  bool is_volatile = false;
  /// Its value comes from a sealed one, and so must stay out of messages. This is passed on too.
  bool is_confidential = false;

  /// Equal texts mean equal expressions. State is compared by this text, so its spelling must never change.
  std::string text;
  /// The number of nodes in the tree, and on its longest path.
  std::size_t size = 1;
  std::size_t height = 1;
};

/// Returns the text, or for a long one its start and a hash of the whole.
[[nodiscard]] std::string shortened(std::string text);

/// `text` says what the column holds. By default it is the column's number.
[[nodiscard]] Expr column_at(std::size_t index, DataType type, std::string text = {}, bool is_confidential = false);
[[nodiscard]] Expr constant(DataType type, Value value);
[[nodiscard]] Expr null_of(DataType type);
[[nodiscard]] Expr integer_constant(std::int64_t number, TypeId type = TypeId::int64);
[[nodiscard]] Expr text_constant(std::string text);

/// Completes a node that has arguments. If they are all constants, it is evaluated now, unless it is volatile. Throws
/// `TypeError` if it is too large.
[[nodiscard]] Expr make_expression(Expression node);
[[nodiscard]] Expr make_call(std::string name, DataType type, Exprs arguments, Kernel kernel);

/// Returns the conjunction of the conditions that are not null, or null if there is none.
[[nodiscard]] Expr all_of(const Exprs& conditions);
/// Does the reverse of `all_of`.
[[nodiscard]] Exprs conjuncts_of(const Expr& condition);

/// Replaces each column with its expression in `columns`. A null expression stays null.
[[nodiscard]] Expr substitute(const Expr& expression, const Exprs& columns);

/// Has one flag for each column of a row.
using ColumnSet = std::vector<bool>;
/// Sets the flags of the columns that the expression reads. It may be null.
void add_columns(const Expr& expression, ColumnSet& columns);

/// Returns the position of the expression among the cells, and adds it if it is not there.
std::size_t cell_for(const Expr& expression, Exprs& cells);

[[nodiscard]] Exprs sorted_by_text(Exprs expressions);

[[nodiscard]] std::vector<DataType> types_of(const Exprs& expressions);
/// Returns the texts, separated by commas.
[[nodiscard]] std::string list_texts(const Exprs& expressions);

}  // namespace millrace::detail::sql
