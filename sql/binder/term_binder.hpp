#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <millrace/sql/binder/catalog.hpp>

namespace millrace::detail::sql {

/// The names under which a relation's columns can be read.
struct Scope {
  struct Column {
    std::string table;
    std::string name;
    DataType type;
    /// It is found only together with its table's name, and `*` leaves it out.
    bool is_hidden = false;
    /// The path of the file from which the column was inferred, if it comes straight from there.
    std::string file;
    /// The UNNEST that has put a field of its elements in this column, if one has.
    RelationPointer unnest;

    [[nodiscard]] bool is_selected_by(const Term& star) const {
      return star.path.empty() ? !is_hidden : star.path.size() == 1 && table == star.path.front().text;
    }
  };

  [[nodiscard]] static Scope of(const Relation& relation, const std::string& table);

  /// Returns the column with which a path starts, and how many of the path's names that takes. Throws `SetupError`.
  [[nodiscard]] std::pair<std::size_t, std::size_t> resolve(const std::vector<Name>& path) const;

  std::vector<Column> columns;
};

/// Turns terms into expressions over the columns of a scope. The members throw `SetupError`.
class TermBinder {
 public:
  /// This is offered each term before it is bound as usual. It returns an expression to replace the term, or null.
  using Replace = std::function<Expr(const Term&)>;

  TermBinder(const Catalog& catalog, const Scope& scope, Replace replace = {})
      : catalog_(catalog), scope_(scope), replace_(std::move(replace)) {}

  [[nodiscard]] Expr bind(const Term& term) const;
  [[nodiscard]] Exprs bind(const std::vector<Term>& terms) const;
  [[nodiscard]] Expr condition(const Term& term) const;
  /// Binds a value that must be comparable, as a key is.
  [[nodiscard]] Expr key(const Term& term) const;
  [[nodiscard]] Ordering ordering(const SortTerm& sort) const;
  /// Binds the call of an aggregate function. `is_updated` says whether its rows can be removed again.
  [[nodiscard]] AggregateCall aggregate(const Term& term, bool is_updated) const;
  /// Binds a constant interval of days or less.
  [[nodiscard]] Duration duration(const Term& term) const;

 private:
  [[nodiscard]] Expr bind_name(const Term& term) const;
  [[nodiscard]] Expr bind_call(const Term& term) const;
  [[nodiscard]] Expr bind_row_comparison(const Term& term) const;
  [[nodiscard]] Expr bind_simple_case(const Term& term) const;
  [[noreturn]] void refuse_function(const Term& term) const;

  const Catalog& catalog_;
  const Scope& scope_;
  Replace replace_;
};

/// Whether the term is the call of an aggregate function, without OVER.
[[nodiscard]] bool is_aggregate(const Term& term);

/// Whether the test is true for the term or for one within it. It does not look into subqueries.
[[nodiscard]] bool any_term(const Term& term, const std::function<bool(const Term&)>& test);

/// Returns the column that the value is, which must be one that has event times. `use` says what needs that.
[[nodiscard]] std::size_t time_column(const Expr& value, const Relation& input, Position at, std::string_view use);

}  // namespace millrace::detail::sql
