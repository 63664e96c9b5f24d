#pragma once

#include <memory>
#include <string>

#include <millrace/engine/graph/graph.hpp>
#include <millrace/engine/operators/windows/aggregator.hpp>
#include <millrace/engine/operators/windows/window.hpp>

namespace millrace::detail {

/// Adds a lateness filter. Records that some window accepts leave by output 0, and late records by output 1. Lateness
/// depends only on the record, so the filter comes before any repartition.
Edge add_lateness_filter(Graph& graph, Edge input, const Window& window);

/// Adds a lateness filter for a join, or for an operator that takes records in time order. A record is late there if it
/// is behind its own watermark.
Edge add_lateness_filter(Graph& graph, Edge input);

/// One windowed aggregate.
struct WindowedAggregate {
  std::string name;
  WindowShape shape;
  Emit emit = Emit::final;
  std::shared_ptr<const Aggregator> aggregator;
  /// The input is partial aggregates, not records. This and `given` are set only in a running operator's copy.
  bool takes_partials = false;
  /// The type of the results.
  std::type_index types = typeid(void);
  /// The program has allowed later windows to assign each result by its end, even if the result spans several of them.
  bool assigned_by_end = false;
  /// The times for which the operator is given every record. Only a replay of a range limits them.
  TimeRange given;

  /// Returns whether the operator is given all the records that decide this window's result.
  [[nodiscard]] bool is_given_whole(WindowBounds bounds) const {
    return bounds.start - shape.gap >= given.from &&
           bounds.end + shape.gap + Duration(shape.on_grid() ? 0 : 1) <= given.to;
  }
};

/// Adds the two ends of a repartition topic that carries partial aggregates, and returns the reading end.
Edge add_combining_repartition(Graph& graph, Edge input, const WindowedAggregate& aggregate);

/// Adds the node that keeps the windows. Results leave by output 0, and retractions by output 1. Throws `SetupError`.
Edge add_windows(Graph& graph, Edge input, const WindowedAggregate& aggregate);

/// Makes a node from `add_windows` keep the results of closed windows. Throws `SetupError`.
void retain_results(Graph& graph, Edge windows, Duration retention);

/// Allows the results of a node from `add_windows` to feed windows that do not line up with theirs.
void assign_results_by_end(Graph& graph, Edge windows);

/// Returns the windows in which the results of a node from `add_windows` can be aggregated again, each with the other
/// results of its own window. Throws `SetupError` if keys do not share their windows.
[[nodiscard]] Window window_for_results(const Graph& graph, Edge windows);

using RowIsFinal = bool (*)(const void* row);

/// `rows` has the results of `windows` as the rows of a table. This adds a node that deletes each row `retention` after
/// the end of its window. Throws `SetupError`.
Edge add_row_expiry(Graph& graph, Edge rows, Edge windows, Duration retention, const ObjectType& keys,
                    RowIsFinal is_final);

/// The definition of the node that keeps the windows of one aggregate. `check` is in nesting.cpp, `reader_of` in
/// window_reader.cpp, and `transfer` in window_transfer.cpp.
class WindowsDefinition final : public OperatorDefinition {
 public:
  explicit WindowsDefinition(WindowedAggregate described) : aggregate(std::move(described)) {}

  [[nodiscard]] std::unique_ptr<Operator> make(TaskContext& context, const OperatorNode& node) const override;
  void check(const Graph& graph, const OperatorNode& node) const override;
  [[nodiscard]] RangeInput input_for(const OperatorNode& node, const RangeRequest& request) const override;
  [[nodiscard]] std::shared_ptr<const StoreReader> reader_of(const OperatorNode& node,
                                                             const StoreDescription& store) const override;
  [[nodiscard]] std::shared_ptr<StoreTransfer> transfer(const OperatorNode& node) const override;

  const WindowedAggregate aggregate;
};

}  // namespace millrace::detail
