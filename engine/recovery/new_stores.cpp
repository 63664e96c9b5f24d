#include <millrace/engine/recovery/new_stores.hpp>

#include <algorithm>

#include <fmt/format.h>

namespace millrace::detail {
namespace {

// A reset writes checkpoints too, but without watermarks.
bool has_been_read(const InputCheckpoint& input) { return !input.watermarks.empty() && input.offset > 0; }

bool knows_store(const Checkpoint& saved, const std::string& store) {
  return std::ranges::count(saved.stores, store, &StoreCheckpoint::name) > 0;
}

// The table whose rows have passed this node in an earlier run: a source, or a store that the checkpoint has. Empty if
// there is none. A dormant input was not read, so the store has missed none of its rows.
std::string table_read_before(const Plan& plan, std::size_t node, const Checkpoint& saved) {
  const auto was_read = [&](std::size_t index) {
    const auto* source = std::get_if<SourceNode>(&plan.graph().nodes[index].role);
    return source != nullptr && std::ranges::any_of(saved.inputs, [&](const InputCheckpoint& input) {
             return input.topic == source->topic && has_been_read(input) && !input.is_dormant;
           });
  };
  for (const std::size_t index : plan.upstream_of(node)) {
    const Node& feeder = plan.graph().nodes[index];
    const auto* source = std::get_if<SourceNode>(&feeder.role);
    if (was_read(index) && source->kind != SourceNode::Kind::stream) return fmt::format("topic '{}'", source->topic);
    const auto* op = std::get_if<OperatorNode>(&feeder.role);
    if (op == nullptr || op->stores.empty() || !op->stores.front().rows) continue;
    const std::string& name = op->stores.front().name;
    if (!has_run_without(saved, name) && std::ranges::any_of(plan.upstream_of(index), was_read))
      return fmt::format("store '{}'", name);
  }
  return {};
}

}  // namespace

bool has_run_without(const Checkpoint& saved, const std::string& store) {
  const auto known = std::ranges::find(saved.stores, store, &StoreCheckpoint::name);
  return std::ranges::any_of(saved.inputs, has_been_read) && (known == saved.stores.end() || known->dropped);
}

void check_rows_complete(const Plan& plan, const Checkpoint& saved) {
  for (const Node& node : plan.graph().nodes) {
    const auto* op = std::get_if<OperatorNode>(&node.role);
    if (op == nullptr || op->table_inputs.empty() || !has_run_without(saved, op->stores.front().name)) continue;
    const std::string& store = op->stores.front().name;
    for (const int input : op->table_inputs) {
      const std::string table = table_read_before(plan, node.inputs[input].from, saved);
      if (table.empty()) continue;
      throw Error(fmt::format(
          "store '{}' needs every row of {}, but {}, so it would lack rows for good. Undo the change, or start over "
          "with the reset command or under another --app-id",
          store, table,
          knows_store(saved, store) ? "the application has since run without the store"
                                    : "it is new and the application has read those rows already"));
    }
  }
}

std::vector<std::string> windowed_stores_behind(const Plan& plan, std::size_t node) {
  const std::vector<Node>& nodes = plan.graph().nodes;
  // The reading end of a repartition comes right after its writing end.
  const auto* reader = node + 1 < nodes.size() ? std::get_if<RepartitionNode>(&nodes[node + 1].role) : nullptr;
  const bool writes_topic = reader != nullptr && reader->writer == node;
  std::vector<std::string> names;
  for (std::size_t index = node; index < (writes_topic ? nodes.size() : node + 1); ++index) {
    const auto* op = std::get_if<OperatorNode>(&nodes[index].role);
    if (op != nullptr && op->withholds_partial && std::ranges::binary_search(plan.upstream_of(index), node))
      names.push_back(op->stores.front().name);
  }
  return names;
}

}  // namespace millrace::detail
