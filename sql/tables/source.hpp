#pragma once

#include <map>
#include <memory>
#include <optional>

#include <millrace/engine/operators/windows/window.hpp>
#include <millrace/sql/tables/table.hpp>

namespace millrace::detail::sql {

/// How late rows are told from the others.
struct Lateness {
  /// A row is late if all its windows have closed. Without a window, it is late if it is behind the watermark.
  std::optional<Window> window;
};

Edge add_lateness(Graph& graph, Edge input, const Lateness& lateness);

/// A topic can be read only once, so all the queries of a table share its source. That decodes only the columns that
/// they use. The members throw `SetupError`.
class TableSource {
 public:
  /// `idle_timeout` applies if the table has none.
  TableSource(Graph& graph, std::shared_ptr<const Table> table, Deployment& deployment,
              std::optional<Duration> idle_timeout);

  /// Returns the edge with the table's records, as `set_row_decoder` describes them, and has them include these
  /// columns.
  Edge read(const ColumnSet& columns);
  /// Returns the edge with the rows that are not late. The others go to the table's topic for late rows.
  Edge on_time(const Lateness& lateness);
  /// Takes the event time from a column of an inferred table.
  void take_time_from(std::size_t column);

  /// Returns the expression for a column, over the cells of a row.
  [[nodiscard]] Expr column(std::size_t index) const;
  /// Describes the table for the meanings of stores.
  [[nodiscard]] std::string origin() const;

 private:
  void add_source(std::optional<Duration> idle_timeout);
  void request_start() const;
  void send_late_rows(Edge late);

  Graph& graph_;
  std::shared_ptr<const Table> table_;
  Deployment& deployment_;
  ColumnSet used_;
  std::optional<std::size_t> time_column_;
  /// The source has a node for each topic, from this one on.
  std::size_t first_node_ = 0;
  Edge records_;
  std::map<std::string, Edge> filters_;
};

}  // namespace millrace::detail::sql
