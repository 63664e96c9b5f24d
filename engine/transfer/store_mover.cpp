#include <millrace/engine/transfer/store_mover.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/graph/packed_record.hpp>

namespace millrace::detail {
namespace {

constexpr std::string_view unknown_keys = "its entries are not stored under the keys of their records";

}  // namespace

StoreMover::StoreMover(const MoveContext& context, std::string name, std::optional<StateLayout> layout,
                       KeyPlacement placement, std::vector<SavedTask>& from, NewTasks& to)
    : context_(context),
      name_(std::move(name)),
      layout_(std::move(layout)),
      placement_(std::move(placement)),
      from_(from),
      to_(to),
      old_partitions_(old_partitions_of(*placement_.inputs.front())),
      new_partitions_(new_partitions_of(*placement_.inputs.front())),
      stays_(std::ranges::all_of(
          placement_.inputs,
          [&](const PlannedInput* input) { return old_partitions_of(*input) == new_partitions_of(*input); })),
      old_budget_{.limit = context.environment.settings.cache_bytes / 2} {
  if (layout_ && layout_->keys != nullptr) key_.emplace(*layout_->keys);
}

std::int32_t StoreMover::old_partitions_of(const PlannedInput& input) const {
  for (std::int32_t task = 0; task < old_tasks(); ++task) {
    if (const InputCheckpoint* saved = from_[task].checkpoint.find(input.topic, task)) return saved->partitions;
  }
  return 0;
}

std::int32_t StoreMover::new_partitions_of(const PlannedInput& input) const {
  return context_.environment.topics.input(input.topic).traits().partitions;
}

void StoreMover::run() {
  const bool copies = stays_ && !(layout_ && layout_->names_tasks);
  for (old_task_ = 0; old_task_ < old_tasks(); ++old_task_) {
    for (const char part : parts_in_old_task()) {
      const auto has_part = [&](const PartRule& rule) { return rule.parts.find(part) != std::string::npos; };
      if (copies) {
        // A task beyond the new ones has had no record for the store, and holds only its progress.
        if (old_task_ < new_tasks())
          scan(part, "", [&](std::string_view key, std::string_view value) { put(old_task_, part, key, value); });
      } else if (!layout_) {
        refuse(unknown_keys);
      } else if (std::ranges::none_of(layout_->rules, has_part)) {
        refuse(fmt::format("it has entries in a part, '{}', that this program cannot move", part));
      }
    }
    if (copies || !layout_) continue;
    old_state_.emplace(context_.environment, old_task_, *from_[old_task_].backend, old_budget_);
    for (const PartRule& rule : layout_->rules) rule.move(*this);
    old_state_.reset();
  }
  to_.spill();
}

std::string StoreMover::parts_in_old_task() {
  const std::string store = name_ + '\0';
  std::string parts;
  for (std::string from = store; from.starts_with(store);) {
    const auto cursor = from_[old_task_].backend->scan(store, from);
    if (!cursor->valid()) break;
    parts += cursor->key()[store.size()];
    from = after_prefix(store + parts.back());
  }
  // The store without a name shares its prefix with the unread frames.
  if (name_.empty()) std::erase(parts, SavedApplication::frames_prefix[1]);
  return parts;
}

std::string StoreMover::key_on_disk(char part, std::string_view key) const {
  return TaskState::prefix_of(name_, part).append(key);
}

void StoreMover::scan(char part, std::string_view prefix, const Visit& visit) {
  const std::string start = key_on_disk(part, prefix);
  for (const auto cursor = from_[old_task_].backend->scan(start, start); cursor->valid(); cursor->next())
    visit(cursor->key().substr(start.size() - prefix.size()), cursor->value());
}

std::optional<std::string> StoreMover::old_entry(std::int32_t task, char part, std::string_view key) {
  return from_.at(task).backend->get(key_on_disk(part, key));
}

void StoreMover::put(std::int32_t task, char part, std::string_view key, std::string_view value) {
  to_.put(task, key_on_disk(part, key), value);
}

std::optional<std::string> StoreMover::new_entry(std::int32_t task, char part, std::string_view key) {
  return to_.get(task, key_on_disk(part, key));
}

std::int64_t& StoreMover::counter(const std::string& name, std::int64_t initial) {
  return counters_.try_emplace(name, initial).first->second;
}

// Nothing after a store that fits any task relies on a source's partitioning unless the planner says so.
bool StoreMover::follows_keys() const {
  if (placement_.kind == KeyPlacement::Kind::repartitioned) return true;
  if (placement_.kind != KeyPlacement::Kind::produced) return false;
  const SourceNode& source = *placement_.inputs.front()->source;
  return !layout_->fits_any_task || layout_->orders_by_key || !source.copartitioned.empty() || source.trusts_partitions;
}

std::int32_t StoreMover::task_of(std::string_view bytes, std::int32_t old_task) {
  if (stays_) return old_task;
  if (new_tasks() == 1) return 0;
  if (!layout_) refuse(unknown_keys);
  if (!follows_keys()) {
    if (!layout_->fits_any_task) refuse("its keys do not decide which task gets its records");
    return old_task % new_tasks();
  }
  const PlannedInput& input = *placement_.inputs.front();
  const Type& type = layout_->keys->layout();
  wire::Reader reader(bytes);
  read_ordered(type, reader, key_->get());
  const std::string_view key = bytes.substr(0, bytes.size() - reader.rest().size());
  if (input.source) {
    if (const std::string why = ProducerPartitioner::obstacle(*input.source); !why.empty()) refuse(why);
    ProducerPartitioner& producers = context_.producers_of(input);
    try {
      return producers.partition_of(type, key_->get(), old_task, old_partitions_);
    } catch (const Error& error) {
      refuse(error.what());
    }
  }
  const RecordInfo info;
  const auto among = [&](std::int32_t partitions) {
    return partition_after(context_.environment.plan, input, {info, key_->get(), nullptr}, key, partitions);
  };
  if (old_partitions_ > 1 && among(old_partitions_) != old_task)
    refuse(fmt::format("task {} has an entry under a key whose records go to another task", old_task));
  return among(new_partitions_);
}

std::int32_t StoreMover::task_for_record(std::string_view keyed) {
  if (stays_) return old_task_;
  const PlannedInput& input = *placement_.inputs.front();
  if (placement_.kind == KeyPlacement::Kind::routed && !layout_->fits_any_task) {
    const Plan& plan = context_.environment.plan;
    const auto& repartition = std::get<RepartitionNode>(plan.graph().nodes[input.node].role);
    const KeyedRecord record(*repartition.key_objects, *repartition.value_objects, std::string(keyed));
    return partition_after(plan, input, record.get(), wire::Reader(keyed).bytes(), new_partitions_);
  }
  // Producers put a record without a key on any partition.
  if (input.source && !info_of_keyed(keyed).has_key) return old_task_ % new_partitions_;
  return task_for(wire::Reader(keyed).bytes());
}

std::int32_t StoreMover::task_in(const std::string& store, std::string_view key, std::int32_t old_task) {
  return context_.mover_of(store).task_of(key, old_task);
}

void StoreMover::refuse(std::string_view reason) const {
  const std::string keep =
      old_partitions_ == 0 ? std::string("the old numbers of partitions")
                           : fmt::format("{} partitions of '{}'", old_partitions_, placement_.inputs.front()->topic);
  throw Error(
      fmt::format("store '{}' cannot be moved to other tasks: {}. Otherwise import with {}, or rebuild the state from "
                  "the input under a new --app-id",
                  name_, reason, keep));
}

}  // namespace millrace::detail
