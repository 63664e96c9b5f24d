#pragma once

#include <memory>
#include <string>

#include <millrace/engine/graph/graph.hpp>
#include <millrace/engine/operators/windows/aggregator.hpp>
#include <millrace/engine/operators/windows/window.hpp>

namespace millrace::detail {

/// Adds the node that judges lateness. Records that some window takes leave by output 0, and late ones by output 1.
/// Lateness depends on the record alone, so it is judged before any repartition.
Edge add_lateness_filter(Graph& graph, Edge input, const Window& window);

/// The same for a join, to which a record is late if it is behind its `w`.
Edge add_join_lateness_filter(Graph& graph, Edge input);

/// One windowed aggregate.
struct WindowedAggregate {
  std::string name;
  WindowShape shape;
  Emit emit = Emit::final;
  std::shared_ptr<const Aggregator> aggregator;
  /// Its input is partial aggregates rather than records. This and `given` are set only in a running operator's copy.
  bool takes_partials = false;
  /// Of its results.
  std::type_index types = typeid(void);
  /// The program has said that further windows may take each result by its end, whatever else it spans.
  bool assigned_by_end = false;
  /// The times of which it is given every record. Only a replay of a range gives it less than all.
  TimeRange given;

  /// Whether it is given all the records that decide the result of this window.
  [[nodiscard]] bool is_given_whole(WindowBounds bounds) const {
    return bounds.start - shape.gap >= given.from &&
           bounds.end + shape.gap + Duration(shape.on_grid() ? 0 : 1) <= given.to;
  }
};

/// Adds the two ends of a repartition topic that carries partial aggregates, and returns the reading end.
Edge add_combining_repartition(Graph& graph, Edge input, const WindowedAggregate& aggregate);

/// Adds the node that keeps the windows. Results leave by output 0, and retractions by output 1. Throws `SetupError`.
Edge add_windows(Graph& graph, Edge input, const WindowedAggregate& aggregate);

/// Has the node that `add_windows` made keep closed windows' results. Throws `SetupError`.
void retain_results(Graph& graph, Edge windows, Duration retention);

/// Exempts the results of a node that `add_windows` made.
void assign_results_by_end(Graph& graph, Edge windows);

/// The node that keeps the windows of one aggregate.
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
