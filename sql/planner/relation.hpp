#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <millrace/engine/operators/joins/join.hpp>
#include <millrace/engine/operators/windows/window.hpp>
#include <millrace/sql/operators/sequences.hpp>
#include <millrace/sql/syntax/syntax.hpp>
#include <millrace/sql/tables/table.hpp>

/// The logical plan: a tree of relational operators, whose expressions read the columns of their inputs.
namespace millrace::detail::sql {

/// What a column has to do with event time. A column keeps its role only while it is passed on unchanged.
enum class TimeRole { none, event_time, window_start, window_end, window_time };

struct PlanColumn {
  /// Whether windows and joins can go by this column.
  [[nodiscard]] bool is_time() const { return role == TimeRole::event_time || role == TimeRole::window_time; }

  std::string name;
  DataType type;
  TimeRole role = TimeRole::none;
};

inline constexpr std::size_t most_columns = 2000;

struct Relation;
using RelationPointer = std::shared_ptr<const Relation>;
using ColumnList = std::vector<std::size_t>;

struct Ordering {
  Expr value;
  bool is_descending = false;
  bool nulls_first = true;
};

namespace op {

struct Scan {
  std::shared_ptr<const Table> table;
};

struct Project {
  Exprs values;
  /// It is null if all rows pass.
  Expr condition;
};

struct Union {};

/// Adds the columns of an element, and then its number.
struct Unnest {
  /// Whether the elements are rows, whose fields each get a column.
  [[nodiscard]] bool spreads_rows() const {
    return collection->type.id == TypeId::array && collection->type.parts.front().id == TypeId::row;
  }

  Expr collection;
  bool keeps_empty = false;
};

/// Adds a window's start, end and time.
struct Windows {
  std::size_t time = 0;
  Window window;
  /// The keys whose sessions these are.
  ColumnList partition;
  Zone zone = nullptr;
};

/// Has the keys, and then the calls' results.
struct Aggregate {
  Exprs keys;
  std::vector<AggregateCall> calls;
};

/// Adds the calls' results.
struct Over {
  Exprs partition;
  std::size_t time = 0;
  OverFrame frame;
  std::vector<AggregateCall> calls;
};

/// Adds ROW_NUMBER, and keeps the rows up to a limit.
struct Rank {
  enum class Method { top_rows, first_row, within_windows };

  Exprs partition;
  std::vector<Ordering> order;
  std::optional<std::int64_t> limit;
  Method method = Method::top_rows;
};

/// Has the partition's columns, and then the measures.
struct Match {
  Exprs partition;
  std::size_t time = 0;
  /// What the pattern's values read.
  Exprs cells;
  RowPattern pattern;
};

struct Join {
  enum class Method { regular, interval, window, temporal };

  JoinType type = JoinType::inner;
  /// It reads the left columns and then the right ones. It may be null.
  Expr condition;
  /// For a temporal join, the left column with the time.
  std::optional<std::size_t> as_of;

  // `make_join` works out the rest.

  Method method = Method::regular;
  /// Each side's keys, over its own columns.
  std::array<Exprs, 2> keys;
  /// What is left of the condition.
  Expr residual;
  /// Each side's column that the method goes by.
  std::array<std::size_t, 2> times{};
  JoinBounds bounds;
};

}  // namespace op

struct Relation {
  template <class Operator>
  [[nodiscard]] const Operator* as() const {
    return std::get_if<Operator>(&operation);
  }
  [[nodiscard]] const Relation& input(std::size_t index = 0) const { return *inputs[index]; }
  /// Returns an expression for each column.
  [[nodiscard]] Exprs column_values() const;

  Position at;
  std::variant<op::Scan, op::Project, op::Union, op::Unnest, op::Windows, op::Aggregate, op::Over, op::Rank, op::Match,
               op::Join>
      operation;
  std::vector<RelationPointer> inputs;
  std::vector<PlanColumn> columns;
  /// Whether its rows can change, so that it is a stream of changes.
  bool is_updated = false;
  /// If it is set, these columns tell the rows apart, and one task makes all the changes of a row.
  std::optional<ColumnList> unique_key;
  /// The number of operators in the tree.
  std::size_t size = 1;
};

/// A query's rows, and the order that it asks for.
struct Output {
  RelationPointer relation;
  /// The columns after these serve only the order.
  std::size_t width = 0;
  /// Each value is a column.
  std::vector<Ordering> order;
};

// These work out a relation's columns and properties. They throw `SetupError`.

[[nodiscard]] RelationPointer make_scan(Position at, const std::shared_ptr<const Table>& table);
[[nodiscard]] RelationPointer make_project(Position at, const RelationPointer& input, op::Project project,
                                           const std::vector<std::string>& names);
/// The inputs must have columns of the same types.
[[nodiscard]] RelationPointer make_union(Position at, std::vector<RelationPointer> inputs);
[[nodiscard]] RelationPointer make_unnest(Position at, const RelationPointer& input, const op::Unnest& unnest);
[[nodiscard]] RelationPointer make_windows(Position at, const RelationPointer& input, const op::Windows& windows);
[[nodiscard]] RelationPointer make_aggregate(Position at, const RelationPointer& input, const op::Aggregate& aggregate);
[[nodiscard]] RelationPointer make_over(Position at, const RelationPointer& input, const op::Over& over);
[[nodiscard]] RelationPointer make_rank(Position at, const RelationPointer& input, op::Rank rank);
[[nodiscard]] RelationPointer make_match(Position at, const RelationPointer& input, const op::Match& match,
                                         std::vector<PlanColumn> columns);
[[nodiscard]] RelationPointer make_join(Position at, const RelationPointer& left, const RelationPointer& right,
                                        op::Join join);
/// Applies each part of the condition as early as it can. That also gives joins their keys, and rankings their limits.
[[nodiscard]] RelationPointer make_filter(const RelationPointer& input, const Expr& condition);
/// The functions above end with this. It counts the operators, and refuses too many.
[[nodiscard]] RelationPointer finish_relation(Relation relation);

/// Returns the role of the input's column that the expression is, if it is one.
[[nodiscard]] TimeRole role_of(const Expr& value, const Relation& input);
/// If the expressions include a window's start and its end, returns the column with the end.
[[nodiscard]] std::optional<std::size_t> window_end_among(const Exprs& values, const Relation& input);
/// If the relation has the versions of a table's rows, returns that table's key.
[[nodiscard]] std::optional<ColumnList> versioned_key_of(const Relation& relation);
[[nodiscard]] std::vector<std::string> names_of(const Relation& relation);

}  // namespace millrace::detail::sql
