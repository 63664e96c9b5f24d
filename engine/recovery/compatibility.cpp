#include <millrace/engine/recovery/compatibility.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/engine/recovery/member_changes.hpp>

namespace millrace::detail {
namespace {

constexpr std::string_view carry_over =
    "carry the state over: 'state export' with the old program, then 'state import' with this one under another "
    "--app-id";

bool is_transferable(const Plan& plan) { return plan.graph().first_untransferable() == nullptr; }

// Says how the program's meanings for a store differ from the saved ones, or returns an empty string. A meaning that
// only one side has does not count, so that a program can begin to state one.
std::string changed_meaning(const StoreCheckpoint& saved, const StoreDescription& now) {
  if (const auto revision = now.meanings.find(std::string(revision_meaning)); revision != now.meanings.end()) {
    const auto old = saved.meanings.find(revision->first);
    if (old == saved.meanings.end() || old->second != revision->second) return {};
  }
  for (const auto& [name, text] : now.meanings) {
    const auto old = saved.meanings.find(name);
    if (old == saved.meanings.end() || old->second == text) continue;
    return fmt::format("was built with {} '{}', but the program now has '{}'", name, old->second, text);
  }
  return {};
}

void check_store(const Plan& plan, const StoreCheckpoint& saved) {
  for (const Subtopology& subtopology : plan.subtopologies()) {
    const auto store = std::ranges::find(subtopology.stores, saved.name, &StoreDescription::name);
    if (store == subtopology.stores.end()) continue;
    // State with another meaning is of no use, so this message does not suggest carrying it over.
    if (const std::string other = changed_meaning(saved, *store); !other.empty())
      throw Error(
          fmt::format("store '{}' {}. Undo the change; or {}. To correct a bug and keep the state, give a new "
                      "--revision, and then run reprocess",
                      saved.name, other, start_over));
    std::string change;
    if (subtopology.name != saved.home) {
      change = fmt::format(
          "has its state under '{}', but is now fed by '{}': its source has changed, or a repartition before it has "
          "been added or removed",
          saved.home, subtopology.name);
    } else if (store->signature != saved.typed_signature) {
      change = fmt::format("holds {}, but the program now asks for {}", saved.signature, store->summary);
    } else {
      change = changed_member(saved, *store);
    }
    if (!change.empty()) {
      const std::string way =
          is_transferable(plan) ? fmt::format("give the store a new name; or {}", carry_over) : std::string(start_over);
      throw Error(fmt::format("store '{}' {}. Undo the change; or {}", saved.name, change, way));
    }
    if (const std::string loss = lost_member(saved, *store); !loss.empty())
      throw Error(fmt::format("store '{}' {}", saved.name, loss));
  }
}

// Some brokers give all topics an id of zeros, and may give them real ones after an upgrade.
bool may_be_same_topic(const std::string& saved_id, const InputTopic::Traits& topic) {
  const bool had_no_id = saved_id.find_first_not_of('A') == std::string::npos;
  return saved_id == topic.id || (had_no_id && topic.partitions > 0);
}

void check_topic(const Plan& plan, const PlannedInput& input, const InputTopic::Traits& topic,
                 const InputCheckpoint& saved) {
  if (!may_be_same_topic(saved.topic_id, topic)) throw Error(created_anew(input.topic));
  if (input.stateful && saved.partitions != topic.partitions) {
    throw Error(fmt::format(
        "topic '{}' had {} partitions when its state was built and has {} now, so keys have left their state and "
        "watermarks behind. Either {}; or {}",
        input.topic, saved.partitions, topic.partitions, carry_over, start_over));
  }
  if (saved.is_reference && input.source->kind != SourceNode::Kind::reference_table) {
    throw Error(fmt::format(
        "topic '{}' has been read as a reference or global table, without event time. Undo the change, or {}",
        input.topic, start_over));
  }
  if (input.source) return;
  const std::string& upstream = plan.subtopologies()[input.upstream].name;
  if (saved.upstream != upstream) {
    throw Error(
        fmt::format("topic '{}' carries the watermarks of '{}', but is now fed by '{}'. Undo the change, give its "
                    "store a new name, or {}",
                    input.topic, saved.upstream, upstream, start_over));
  }
}

// The checkpoint keeps what earlier versions of the program had, so that a forbidden change cannot be made in two
// steps.
StoreCheckpoint checkpoint_of(const StoreDescription& store, const Subtopology& home, const Checkpoint& saved) {
  StoreCheckpoint next{.name = store.name,
                       .signature = store.summary,
                       .home = home.name,
                       .kinds = store.kinds,
                       .meanings = store.meanings,
                       .typed_signature = store.signature};
  const auto old = std::ranges::find(saved.stores, store.name, &StoreCheckpoint::name);
  if (old == saved.stores.end()) return next;
  next.kinds.insert(old->kinds.begin(), old->kinds.end());
  next.whole_from = old->whole_from;
  next.former = former_members(*old, store);
  next.meanings.insert(old->meanings.begin(), old->meanings.end());
  return next;
}

// The search must handle cycles: a sub-topology may feed itself, or another sub-topology that feeds it.
std::vector<StoreCheckpoint> stores_downstream_of(const Plan& plan, const Subtopology& start, const Checkpoint& saved) {
  std::vector<StoreCheckpoint> stores;
  std::vector<const Subtopology*> reached{&start};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const Subtopology& from = *reached[next];
    for (const StoreDescription& store : from.stores) stores.push_back(checkpoint_of(store, from, saved));
    const auto reads_it = [&](const PlannedInput& input) {
      return !input.source && &plan.subtopologies()[input.upstream] == &from;
    };
    for (const Subtopology& other : plan.subtopologies()) {
      if (std::ranges::any_of(other.inputs, reads_it) && std::ranges::count(reached, &other) == 0)
        reached.push_back(&other);
    }
  }
  return stores;
}

// A reset writes checkpoints too, but without watermarks.
bool has_been_read(const InputCheckpoint& input) { return !input.watermarks.empty() && input.offset > 0; }

// Names a table whose rows passed this node in an earlier run, or returns an empty string. The table is a source, or a
// store that is in the checkpoint. A dormant input does not count: it was not read, so none of its rows were missed.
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
    const OperatorNode* op = feeder.as_operator();
    if (op == nullptr || (!op->updates_results && (op->stores.empty() || !op->stores.front().rows))) continue;
    if (std::ranges::none_of(plan.upstream_of(index), was_read)) continue;
    if (op->stores.empty()) return "a stream of changes";
    if (const std::string& name = op->stores.front().name; !has_run_without(saved, name))
      return fmt::format("store '{}'", name);
  }
  return {};
}

// Throws `Error` if a store that must hold all rows of a table has missed some. No later record would make up for them.
void check_rows_complete(const Plan& plan, const Checkpoint& saved) {
  for (const OperatorNode* op : plan.graph().operators()) {
    if (op->table_inputs.empty() || !has_run_without(saved, op->stores.front().name)) continue;
    const std::string& store = op->stores.front().name;
    for (const int input : op->table_inputs) {
      const std::string table = table_read_before(plan, plan.graph().nodes[op->index].inputs[input].from, saved);
      if (table.empty()) continue;
      const bool is_new = std::ranges::count(saved.stores, store, &StoreCheckpoint::name) == 0;
      const char* cause = is_new ? "it is new and the application has read those rows already"
                                 : "the application has since run without the store";
      throw Error(fmt::format(
          "store '{}' needs every row of {}, but {}, so it would lack rows for good. Undo the change, or {}", store,
          table, cause, start_over));
    }
  }
}

}  // namespace

void check_group_offset(const Plan& plan, const std::string& topic, std::int32_t partition,
                        std::optional<std::int64_t> group_offset, const InputCheckpoint* saved) {
  // A group's offsets may expire. The checkpoint alone then decides.
  if (!group_offset || (saved != nullptr && saved->offset == *group_offset)) return;
  const std::string& group = plan.app_id();
  if (saved == nullptr) {
    throw Error(fmt::format(
        "consumer group '{}' is at offset {} of topic '{}' partition {}, but the changelog has no state for it: the "
        "changelog has lost its records, or the group is another program's. Going on would lose or repeat results. "
        "Bring back the broker that has the records, or {}",
        group, *group_offset, topic, partition, start_over));
  }
  throw Error(fmt::format(
      "consumer group '{}' is at offset {} of topic '{}' partition {}, but the state stands at offset {}: the group "
      "was moved, or a broker has lost commits. Going on would lose or repeat results. Bring back the broker that has "
      "the commits; or, only if you know that the group was moved by hand from that very offset, undo the move; or {}",
      group, *group_offset, topic, partition, saved->offset, start_over));
}

std::vector<StoreCheckpoint> stores_fed_by(const Plan& plan, const Subtopology& subtopology, const Checkpoint& saved) {
  std::vector<StoreCheckpoint> stores = stores_downstream_of(plan, subtopology, saved);
  for (const StoreCheckpoint& old : saved.stores) {
    if (std::ranges::count(stores, old.name, &StoreCheckpoint::name) == 0) stores.emplace_back(old).dropped = true;
  }
  return stores;
}

std::string moved_input(const std::string& topic, const std::string& old_first, const Subtopology& now) {
  const auto tasks = [&](const std::string& first) {
    return first == topic ? std::string("tasks of its own") : fmt::format("the tasks of '{}'", first);
  };
  return fmt::format(
      "topic '{}' has been read by {}, and this program reads it in {}: a repartition, a join or a merge has been "
      "added or removed. Offsets and state cannot follow it there. Undo the change; or, with this program, {}",
      topic, tasks(old_first), tasks(now.inputs.front().topic), start_over);
}

std::string created_anew(const std::string& topic) {
  return fmt::format(
      "topic '{}' has been deleted and created anew, so the offsets that were read of it mean nothing; {}", topic,
      start_over);
}

std::string deleted_changelog(const std::string& topic) {
  return fmt::format(
      "topic '{}' has been deleted, and the state in it is lost. Stop all workers, create it again as the describe "
      "command shows, and run the reset command",
      topic);
}

std::string gained_partitions(const std::string& topic, std::int32_t known) {
  return fmt::format(
      "topic '{}' has gained partitions beyond the {} that are being read. Start the worker again, and it will say "
      "what they need",
      topic, known);
}

void check_stores(const Plan& plan, const Checkpoint& saved) {
  for (const StoreCheckpoint& store : saved.stores) check_store(plan, store);
}

void check_compatible(const Plan& plan, const Subtopology& subtopology,
                      const std::map<std::string, InputTopic::Traits>& inputs, const Checkpoint& saved) {
  check_stores(plan, saved);
  for (const InputCheckpoint& input : saved.inputs) {
    const auto planned = std::ranges::find(subtopology.inputs, input.topic, &PlannedInput::topic);
    if (planned != subtopology.inputs.end()) check_topic(plan, *planned, inputs.at(input.topic), input);
  }
  check_rows_complete(plan, saved);
}

bool has_run_without(const Checkpoint& saved, const std::string& store) {
  const auto known = std::ranges::find(saved.stores, store, &StoreCheckpoint::name);
  return std::ranges::any_of(saved.inputs, has_been_read) && (known == saved.stores.end() || known->dropped);
}

std::vector<std::string> windowed_stores_behind(const Plan& plan, std::size_t node) {
  const std::vector<Node>& nodes = plan.graph().nodes;
  // The reading end of a repartition comes right after its writing end.
  const auto* reader = node + 1 < nodes.size() ? std::get_if<RepartitionNode>(&nodes[node + 1].role) : nullptr;
  const bool writes_topic = reader != nullptr && reader->writer == node;
  std::vector<std::string> names;
  for (std::size_t index = node; index < (writes_topic ? nodes.size() : node + 1); ++index) {
    const OperatorNode* op = nodes[index].as_operator();
    if (op != nullptr && op->withholds_partial && std::ranges::binary_search(plan.upstream_of(index), node))
      names.push_back(op->stores.front().name);
  }
  return names;
}

}  // namespace millrace::detail
