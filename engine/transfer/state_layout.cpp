#include <millrace/engine/transfer/state_layout.hpp>

#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/graph/stored_value.hpp>

namespace millrace::detail {
namespace {

class DefinitionWithLayout final : public OperatorDefinition {
 public:
  DefinitionWithLayout(std::shared_ptr<const OperatorDefinition> inner, FindLayout find)
      : find_layout(std::move(find)), inner_(std::move(inner)) {}

  [[nodiscard]] std::unique_ptr<Operator> make(TaskContext& context, const OperatorNode& node) const override {
    return inner_->make(context, node);
  }
  void check(const Graph& graph, const OperatorNode& node) const override { inner_->check(graph, node); }
  [[nodiscard]] RangeInput input_for(const OperatorNode& node, const RangeRequest& request) const override {
    return inner_->input_for(node, request);
  }
  [[nodiscard]] std::vector<PendingRecord> pending_records(char part, const StoredValue& value) const override {
    return inner_->pending_records(part, value);
  }
  [[nodiscard]] std::shared_ptr<const StoreReader> reader_of(const OperatorNode& node,
                                                             const StoreDescription& store) const override {
    return inner_->reader_of(node, store);
  }
  [[nodiscard]] std::shared_ptr<StoreTransfer> transfer(const OperatorNode& node) const override {
    return inner_->transfer(node);
  }
  [[nodiscard]] std::optional<Time> next_closing(Time watermark) const override {
    return inner_->next_closing(watermark);
  }

  const FindLayout find_layout;

 private:
  std::shared_ptr<const OperatorDefinition> inner_;
};

using MoveEntry = std::function<void(StoreMove&, char part, std::string_view key, std::string_view value)>;

PartRules for_each_entry(std::string parts, MoveEntry move_entry) {
  auto move_all = [parts, move_entry = std::move(move_entry)](StoreMove& move) {
    for (const char part : parts)
      move.scan(part, "", [&](std::string_view key, std::string_view value) { move_entry(move, part, key, value); });
  };
  return {{std::move(parts), std::move(move_all)}};
}

std::int64_t first_mark_of(std::string_view value) { return StoredValue(value).marks[0]; }

}  // namespace

PartRules operator+(PartRules rules, const PartRules& more) {
  rules.insert(rules.end(), more.begin(), more.end());
  return rules;
}

PartRules keyed_parts(std::string parts, std::size_t skipped) {
  return for_each_entry(std::move(parts),
                        [skipped](StoreMove& move, char part, std::string_view key, std::string_view value) {
                          wire::Reader reader(key);
                          reader.take(skipped);
                          move.put(move.task_for(reader.rest()), part, key, value);
                        });
}

PartRules keyed_timers(std::string parts, std::size_t skipped) {
  return keyed_parts(std::move(parts), wire::sortable_size + skipped);
}

PartRules highest_everywhere(std::string parts) {
  return for_each_entry(std::move(parts), [](StoreMove& move, char part, std::string_view key, std::string_view value) {
    for (std::int32_t task = 0; task < move.new_tasks(); ++task) put_if_higher(move, task, part, key, value);
  });
}

PartRules lowest_everywhere(std::string parts, std::string prefix) {
  return for_each_entry(std::move(parts), [prefix = std::move(prefix)](StoreMove& move, char part, std::string_view key,
                                                                       std::string_view value) {
    if (move.old_task() != 0 || !key.starts_with(prefix)) return;
    std::string lowest(value);
    for (std::int32_t task = 1; task < move.old_tasks(); ++task) {
      const std::optional<std::string> other = move.old_entry(task, part, key);
      if (!other) return;
      if (first_mark_of(*other) < first_mark_of(lowest)) lowest = *other;
    }
    for (std::int32_t task = 0; task < move.new_tasks(); ++task) move.put(task, part, key, lowest);
  });
}

PartRules skipped_parts(std::string parts) {
  return {{std::move(parts), [](StoreMove& /*move*/) {}}};
}

void put_if_higher(StoreMove& move, std::int32_t task, char part, std::string_view key, std::string_view value) {
  const std::optional<std::string> known = move.new_entry(task, part, key);
  if (!known || first_mark_of(*known) < first_mark_of(value)) move.put(task, part, key, value);
}

std::int64_t renumber(StoreMove& move, char counter_part, std::int64_t first) {
  std::int64_t& used = move.counter(std::string("used of ") + counter_part);
  const std::int64_t shift = used;
  if (const std::optional<std::string> saved = move.old_entry(move.old_task(), counter_part, "")) {
    const StoredValue counter(*saved);
    used += counter.marks[0] - first;
    for (std::int32_t task = 0; task < move.new_tasks(); ++task)
      move.put(task, counter_part, "", entry_value({first + used, 0}, counter.object));
  }
  return shift;
}

std::string entry_value(const std::array<std::int64_t, 2>& marks, std::string_view stored_object) {
  std::string value;
  for (const std::int64_t mark : marks) wire::append_signed(mark, value);
  return value.append(stored_object);
}

std::string text_value(const std::string& text) {
  std::string value = entry_value({}, "");
  append_stored(type_of<std::string>(), &text, value);
  return value;
}

Edge with_layout(Graph& graph, Edge edge, StateLayout layout) {
  return with_layouts(graph, edge, [layout = std::move(layout)](const auto&...) { return std::optional(layout); });
}

Edge with_layouts(Graph& graph, Edge edge, FindLayout find) {
  std::shared_ptr<const OperatorDefinition>& definition = graph.operator_at(edge).definition;
  definition = std::make_shared<DefinitionWithLayout>(definition, std::move(find));
  return edge;
}

std::optional<StateLayout> attached_layout(const Graph& graph, const OperatorNode& node,
                                           const StoreDescription& store) {
  const auto* definition = node.defined_as<DefinitionWithLayout>();
  return definition != nullptr ? definition->find_layout(graph, node, store) : std::nullopt;
}

}  // namespace millrace::detail
