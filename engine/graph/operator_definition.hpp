#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <millrace/engine/graph/operator.hpp>
#include <millrace/engine/graph/time_range.hpp>

namespace millrace::detail {

struct Graph;
struct OperatorNode;
struct PendingRecord;
struct StoreDescription;
struct StoredValue;
struct TaskContext;
class StoreReader;
class StoreTransfer;

/// What a replay with `--from` and `--to` needs from one node.
struct RangeRequest {
  /// The times of the results that later nodes need.
  TimeRange results;
  /// True if only stateless steps lie between this node and a sink.
  bool feeds_sink = false;
  /// The values of `--from` and `--to`.
  Time from;
  Time to;
};

/// A node's answer to a `RangeRequest`.
struct RangeInput {
  /// The records that the node must be given to produce those results. Inputs listed in `OperatorNode::table_inputs`
  /// are always read whole.
  TimeRange records;
  /// The filter to put before the sink, which passes only the results that belong to the replay. Leave it empty if the
  /// node passes records on with their own times, so that the nodes before it choose.
  BatchStep::Function select;
};

/// Everything that differs from one kind of operator to another. The planner, the runtime, queries, `reset` and state
/// transfer ask a node's definition, and never test which kind of operator it is.
///
/// Only `make` is required. CONTRIBUTING.md says when an operator must override another member as well. One definition
/// is shared by all threads and plans, so it must not change once it is in a graph. The `node` arguments are the
/// planned node, which may differ from the one that the DSL added.
class OperatorDefinition {
 public:
  virtual ~OperatorDefinition() = default;

  /// Makes the operator's instance for one task. The node and the context outlive the instance.
  [[nodiscard]] virtual std::unique_ptr<Operator> make(TaskContext& context, const OperatorNode& node) const = 0;

  /// Called once the topology is complete. Throws `SetupError` if the node cannot run there.
  virtual void check(const Graph& /*graph*/, const OperatorNode& /*node*/) const {}

  /// Says which input a replay of a range must give the node. By default, a node whose results depend on its earlier
  /// records asks for the whole history, and any other node for the range itself.
  [[nodiscard]] virtual RangeInput input_for(const OperatorNode& node, const RangeRequest& request) const;

  /// If this entry of the node's first store holds records that the node has received but not yet passed on, describes
  /// them. `reset` uses it to find the records that have not reached their effects. The default knows the entries of a
  /// record queue (see `queued_records`).
  [[nodiscard]] virtual std::vector<PendingRecord> pending_records(char part, const StoredValue& value) const;

  /// Returns the reader that answers queries about one of the node's stores. Null leaves it to the description: a store
  /// with `rows` is read as one row for each key, and any other cannot be queried.
  [[nodiscard]] virtual std::shared_ptr<const StoreReader> reader_of(const OperatorNode& /*node*/,
                                                                     const StoreDescription& /*store*/) const {
    return nullptr;
  }

  /// Returns a new object that exports or imports the node's state. Null if a state file cannot hold that state.
  [[nodiscard]] virtual std::shared_ptr<StoreTransfer> transfer(const OperatorNode& /*node*/) const { return nullptr; }

  /// Returns the next watermark at which a window can close, if that is the same for all keys. The page shows it.
  [[nodiscard]] virtual std::optional<Time> next_closing(Time /*watermark*/) const { return std::nullopt; }
};

using MakeOperator = std::function<std::unique_ptr<Operator>(TaskContext&, const OperatorNode&)>;

/// Returns a definition that has all the defaults, and makes its instances with `make`.
[[nodiscard]] std::shared_ptr<const OperatorDefinition> define_operator(MakeOperator make);

}  // namespace millrace::detail
