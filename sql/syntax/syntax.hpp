#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <millrace/sql/syntax/position.hpp>
#include <millrace/sql/types/value.hpp>

/// The syntax tree: a script as it was written, before any name has been looked up.
namespace millrace::detail::sql {

struct Query;
struct OverClause;

/// An expression. An operator is a call, with a name such as `+` or `IS NULL`.
struct Term {
  enum class Kind {
    literal,
    /// A column, perhaps with its table before it and fields after it.
    name,
    /// `*` or `table.*`.
    star,
    call,
    /// `function` is CAST or TRY_CAST.
    cast,
    /// `function` is IN, whose one argument is the value to look for, or EXISTS, or empty for a scalar subquery.
    subquery,
  };

  [[nodiscard]] bool is_call(std::string_view wanted) const { return kind == Kind::call && function == wanted; }

  Kind kind = Kind::literal;
  Position at;
  std::vector<Name> path;
  /// In upper case.
  std::string function;
  std::vector<Term> arguments;
  /// The type of a literal or a cast.
  DataType type;
  Value value;
  bool is_distinct = false;
  std::shared_ptr<const Term> filter;
  std::shared_ptr<const OverClause> over;
  std::shared_ptr<const Query> query;
  int height = 1;
};

struct SortTerm {
  Term term;
  bool is_descending = false;
  bool nulls_first = true;
};

struct OverClause {
  /// Set for `OVER w`, which refers to the WINDOW clause.
  std::optional<Name> name;
  std::vector<Term> partition;
  std::vector<SortTerm> order;
  bool counts_rows = false;
  /// It is empty for UNBOUNDED PRECEDING.
  std::optional<Term> preceding;
};

struct SelectItem {
  Term term;
  std::optional<Name> alias;
};

struct TableTerm;
using TablePointer = std::shared_ptr<const TableTerm>;

enum class JoinType { inner, left, right, full };

/// The things that FROM may have.
namespace from {

struct Named {
  Name name;
};

struct Path {
  Name path;
};

struct Subquery {
  std::shared_ptr<const Query> query;
};

/// TUMBLE, HOP, CUMULATE or SESSION.
struct Windows {
  std::string function;
  TablePointer table;
  std::vector<Term> partition;
  Term time;
  std::vector<Term> intervals;
};

struct Unnest {
  Term collection;
  bool has_ordinality = false;
};

struct Join {
  JoinType type = JoinType::inner;
  TablePointer left;
  TablePointer right;
  std::optional<Term> condition;
  std::vector<Name> using_columns;
};

struct PatternVariable {
  Name name;
  int least = 1;
  /// It is empty if there is no limit.
  std::optional<int> most = 1;
  bool is_reluctant = false;
};

struct Match {
  enum class Skip { past_last_row, to_next_row, to_first, to_last };

  TablePointer table;
  std::vector<Term> partition;
  std::vector<SortTerm> order;
  std::vector<SelectItem> measures;
  Skip skip = Skip::to_next_row;
  Name skip_to;
  std::vector<PatternVariable> pattern;
  std::optional<Term> within;
  std::vector<SelectItem> definitions;
};

}  // namespace from

struct TableTerm {
  Position at;
  std::variant<from::Named, from::Path, from::Subquery, from::Windows, from::Unnest, from::Join, from::Match> form;
  /// The term after FOR SYSTEM_TIME AS OF.
  std::optional<Term> as_of;
  std::optional<Name> alias;
  std::vector<Name> column_aliases;
};

struct Select {
  Position at;
  bool is_distinct = false;
  std::vector<SelectItem> items;
  TablePointer from;
  std::optional<Term> where;
  std::vector<Term> group_by;
  std::optional<Term> having;
  std::vector<std::pair<Name, OverClause>> windows;
  std::optional<Term> qualify;
};

/// A view, or a query that WITH has named.
struct NamedQuery {
  Name name;
  std::vector<Name> columns;
  std::shared_ptr<const Query> query;
};

struct Query {
  Position at;
  std::vector<NamedQuery> with;
  /// Several are joined by UNION ALL. A query in parentheses is a `Select` of all its columns.
  std::vector<Select> selects;
  /// How many of the first selects are joined by a UNION that drops duplicates.
  std::size_t distinct_selects = 0;
  std::vector<SortTerm> order;
  std::optional<int> limit;
};

struct ColumnDefinition {
  Name name;
  DataType type;
  bool is_required = false;
  std::optional<Term> computed;
  std::optional<Name> metadata;
  bool is_virtual = false;
};

struct Option {
  Name key;
  Name value;
};

struct CreateTable {
  Name name;
  std::vector<ColumnDefinition> columns;
  std::vector<Name> primary_key;
  std::optional<Name> time_column;
  std::optional<Term> watermark;
  std::vector<Option> options;
};

struct Insert {
  Name table;
  std::vector<Name> columns;
  std::shared_ptr<const Query> query;
};

struct Describe {
  /// A table's or a view's name, or a path.
  Name name;
  bool is_path = false;
};

/// An `Option` stands for SET, and a `NamedQuery` for CREATE VIEW.
using Statement = std::variant<CreateTable, NamedQuery, Insert, Option, Describe, std::shared_ptr<const Query>>;

}  // namespace millrace::detail::sql
