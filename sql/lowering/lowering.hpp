#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include <millrace/sql/lowering/flow.hpp>
#include <millrace/sql/operators/projection.hpp>
#include <millrace/sql/planner/relation.hpp>
#include <millrace/sql/tables/source.hpp>

namespace millrace::detail::sql {

/// What all the queries of a script share while they are added to a graph.
struct Job {
  TableSource& source_of(const std::shared_ptr<const Table>& table);

  Graph& graph;
  Deployment& deployment;
  /// For the tables that have no idle timeout of their own.
  std::optional<Duration> idle_timeout;
  std::map<const Table*, TableSource> sources;
  /// How many queries have had each name.
  std::map<std::string, int> query_names;
};

/// Asks for records whose times are those of a column. For a window's start or end, that is the window's time.
struct TimeRequest {
  std::size_t column = 0;
  /// If it is set, late rows must have been filtered out too.
  std::optional<Lateness> lateness;
};

/// Adds one query's operators to the graph. Its stores are named after the query and their kinds, and are numbered from
/// the sources on. So an edit of one part of a script leaves the stores before that part, and those of other queries,
/// as they were. The members throw `SetupError`.
class Lowering {
 public:
  Lowering(Job& job, const std::string& name, std::optional<Duration> time_to_live);

  /// `is_bare` is for a SELECT without INSERT, whose table was made to fit it.
  void write(const Output& output, const Table& table, bool is_bare);
  /// Returns the edge of a relation whose rows do not change.
  Edge rows_of(const Relation& relation);

 private:
  using Keys = Projection::Keys;

  /// What is wanted of a relation.
  struct Demand {
    /// The columns that are read.
    ColumnSet needed;
    std::optional<TimeRequest> time;
  };

  Flow lower(const Relation& relation, Demand demand);
  /// Lowers an input, for the needed ones of its columns and for the expressions.
  Flow lower_input(const Relation& input, ColumnSet needed, const Exprs& expressions,
                   const std::optional<TimeRequest>& time);

  // lowering.cpp
  Flow lower(const Relation& relation, const op::Scan& scan, const Demand& demand);
  Flow lower(const Relation& relation, const op::Project& project, const Demand& demand);
  Flow lower(const Relation& relation, const op::Union& all, const Demand& demand);
  Flow lower(const Relation& relation, const op::Unnest& unnest, const Demand& demand);
  Flow changes_of(const Table& table, const ColumnSet& needed, Flow flow);
  // lower_aggregates.cpp
  Flow lower(const Relation& relation, const op::Windows& windows, const Demand& demand);
  Flow lower(const Relation& relation, const op::Aggregate& aggregate, const Demand& demand);
  Flow aggregate_groups(const Relation& relation, const op::Aggregate& aggregate);
  std::optional<Flow> aggregate_records(const Relation& relation, const op::Aggregate& aggregate, const Demand& demand);
  Flow aggregate_windows(const Flow& input, const Window& window, const Exprs& keys,
                         const std::vector<AggregateCall>& calls);
  // lower_sequences.cpp
  Flow lower(const Relation& relation, const op::Over& over, const Demand& demand);
  Flow lower(const Relation& relation, const op::Rank& rank, const Demand& demand);
  Flow lower(const Relation& relation, const op::Match& match, const Demand& demand);
  // lower_joins.cpp
  Flow lower(const Relation& relation, const op::Join& join, const Demand& demand);
  Flow lower_versions(const Relation& relation, const ColumnSet& needed);
  // lower_outputs.cpp
  void write_upserts(const Output& output, const Flow& flow, const Table& table);

  /// Adds the step that makes rows of these cells and keys from a flow.
  KeyedRows project(const Flow& flow, const Exprs& cells, Keys use = Keys::kept, const Exprs& keys = {});
  /// Applies what is pending in a flow.
  Flow settle(Flow flow, const ColumnSet& needed);
  /// Returns a flow, without columns, after the nodes that `add` adds. If the query has nodes for this `origin`
  /// already, they are used again.
  Flow after(const Flow& input, const std::string& origin, const std::function<Edge()>& add);
  /// Does the same for an operator with a store. `origin` becomes the store's meaning.
  Flow after_store(const Flow& input, const std::string& kind, const std::string& origin,
                   const std::function<Edge(const StateOptions&)>& add);
  /// Tells the check of an edited query that the flow's operator changes its results, and that it needs all earlier
  /// rows of each of these inputs that changes.
  void note_changes(const Flow& flow, std::initializer_list<const Flow*> inputs);

  /// These serve a request for the results of an operator. The first is for records that have the right time already.
  Flow filter_late(Flow flow, const std::optional<TimeRequest>& time);
  Flow retime(const Flow& flow, const Demand& demand, Duration lag, Duration lead);

  Job& job_;
  Graph& graph_;
  std::string name_;
  std::optional<Duration> time_to_live_;
  std::map<std::string, Edge> edges_;
  std::map<std::string, int> store_counts_;
};

}  // namespace millrace::detail::sql
