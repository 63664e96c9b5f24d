#include <millrace/engine/operators/async/call_node.hpp>

#include <fmt/format.h>

#include <millrace/engine/operators/async/async_operator.hpp>

namespace millrace::detail {
namespace {

constexpr Duration longest_timeout = std::chrono::days(1);
constexpr std::int32_t most_concurrency = 10'000;

}  // namespace

std::unique_ptr<Operator> AsyncDefinition::make(TaskContext& context, const OperatorNode& node) const {
  return std::make_unique<AsyncOperator>(context, node, std::nullopt);
}

bool is_call_queue(const StoreSignature& store) { return store.kind == "effect-queue" || store.kind == "lookup-queue"; }

std::vector<std::size_t> effects_of(const Plan& plan) {
  std::vector<std::size_t> nodes;
  for (const OperatorNode* op : plan.graph().operators()) {
    const auto* definition = op->defined_as<AsyncDefinition>();
    if (definition != nullptr && definition->calls.is_effect()) nodes.push_back(op->index);
  }
  return nodes;
}

Edge add_calls(Graph& graph, Edge input, CallNode node) {
  const CallOptions& options = node.options;
  for (const Duration delay : options.retries) check_duration("a retry's delay", delay, Duration(1));
  if (options.timeout < Duration(1) || options.timeout > longest_timeout)
    throw SetupError(fmt::format("the timeout of '{}' must be from 1ms to 1d", node.name));
  if (options.concurrency < 1 || options.concurrency > most_concurrency)
    throw SetupError(fmt::format("the concurrency of '{}' must be from 1 to {}", node.name, most_concurrency));
  node.executor = std::make_shared<CallExecutor>(options.concurrency, node.blocks);
  // The label is part of the labels of metrics, so it keeps this spelling.
  const std::string what = node.is_effect() ? "effect" : "look-up";
  const StoreDescription store = describe_store(
      node.name, {node.is_effect() ? "effect-queue" : "lookup-queue", fmt::format("the {}'s queue", what)},
      node.keys.layout(), {&node.values.layout()});
  const std::string label = fmt::format("{} {}", what, node.name);
  return graph.add({label,
                    {input},
                    OperatorNode{.definition = std::make_shared<AsyncDefinition>(node),
                                 .stores = {store},
                                 .only_buffers = true,
                                 .keeps_values = node.is_effect(),
                                 .external_calls = ExternalCalls{options.retries, node.is_effect()}}});
}

}  // namespace millrace::detail
