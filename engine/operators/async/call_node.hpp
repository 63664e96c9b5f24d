#pragma once

#include <functional>
#include <memory>
#include <string>

#include <millrace/engine/graph/graph.hpp>
#include <millrace/engine/operators/async/pending_call.hpp>

namespace millrace::detail {

/// An effect or a lookup, as the DSL describes it.
struct CallNode {
  std::string name;
  CallOptions options;
  const ObjectType& keys;
  const ObjectType& values;
  /// Null for an effect, which passes on the record's own value.
  const ObjectType* results = nullptr;
  std::shared_ptr<const PendingCall::Function> call;
  /// Whether `call` returns only when the call has completed, so that each running call needs a thread.
  bool blocks = true;
  /// All tasks of the process share the executor.
  std::shared_ptr<CallExecutor> executor;

  [[nodiscard]] bool is_effect() const { return results == nullptr; }
};

class AsyncDefinition final : public OperatorDefinition {
 public:
  explicit AsyncDefinition(CallNode described) : calls(std::move(described)) {}

  [[nodiscard]] std::unique_ptr<Operator> make(TaskContext& context, const OperatorNode& node) const override;

  const CallNode calls;
};

class Plan;

/// Returns the indexes of the nodes that are effects.
[[nodiscard]] std::vector<std::size_t> effects_of(const Plan& plan);

/// Whether the store belongs to an effect or a lookup.
[[nodiscard]] bool is_call_queue(const StoreSignature& store);

/// Adds an effect or a lookup to the graph. Throws `SetupError` for bad options.
Edge add_calls(Graph& graph, Edge input, CallNode node);

}  // namespace millrace::detail
