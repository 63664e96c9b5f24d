#pragma once

#include <utility>

#include <millrace/engine/operators/windows/nodes.hpp>

namespace millrace::detail {

/// The node that separates the records that some window takes from the late ones.
class LatenessDefinition final : public OperatorDefinition {
 public:
  explicit LatenessDefinition(const WindowShape& windows) : shape(windows) {}

  [[nodiscard]] std::unique_ptr<Operator> make(TaskContext& context, const OperatorNode& node) const override;
  [[nodiscard]] RangeInput input_for(const OperatorNode& node, const RangeRequest& request) const override;
  [[nodiscard]] std::optional<Time> next_closing(Time watermark) const override;

  const WindowShape shape;
};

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

/// Makes one task's instance of a node whose windows do not slide.
[[nodiscard]] std::unique_ptr<WindowStore> make_window_store(TaskContext& context, const OperatorNode& node);

}  // namespace millrace::detail
