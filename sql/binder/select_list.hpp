#pragma once

#include <map>

#include <millrace/sql/binder/query_binder.hpp>

namespace millrace::detail::sql {

/// Binds the terms of one SELECT that come after its WHERE. It adds the operators that they need to the relation: an
/// aggregate, and one for each frame of OVER. The members throw `SetupError`.
class SelectList {
 public:
  /// `terms` are all that will be bound. They must outlive this object, as must the other arguments.
  SelectList(const Catalog& catalog, const Select& select, Bound input, const std::vector<const Term*>& terms);

  [[nodiscard]] const RelationPointer& relation() const { return relation_; }
  /// Returns an expression over the columns of `relation`.
  [[nodiscard]] Expr bind(const Term& term) const { return binder_.bind(term); }
  /// Returns the columns that `*` or `table.*` stands for, with their names.
  [[nodiscard]] std::vector<std::pair<Expr, std::string>> expand(const Term& star) const;

 private:
  void add_aggregate(const std::vector<const Term*>& terms);
  void add_keys(op::Aggregate& aggregate);
  void add_over(const std::vector<const Term*>& terms);
  void add_row_number(const Term& term, const OverClause& clause);
  [[nodiscard]] op::Over frame_for(const Term& term, const OverClause& clause) const;
  [[nodiscard]] const OverClause& clause_of(const Term& term) const;
  [[nodiscard]] Expr condition_with_aliases(const Term& condition) const;
  [[nodiscard]] Expr replace(const Term& term) const;
  [[nodiscard]] Expr as_key(const Expr& value) const;

  const Catalog& catalog_;
  const Select& select_;
  Bound input_;
  RelationPointer relation_;
  TermBinder binder_;
  /// It is set if the rows are grouped. The keys read the input.
  std::optional<Exprs> keys_;
  /// If GROUP BY has a function such as TUMBLE, these are its name and the first of its three keys.
  std::string group_window_;
  std::size_t first_window_key_ = 0;
  /// The column for each call of an aggregate function, with or without OVER.
  std::map<const Term*, Expr> results_;
};

}  // namespace millrace::detail::sql
