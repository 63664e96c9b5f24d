#include <millrace/engine/compatibility.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/engine/journal.hpp>

namespace millrace::detail {
namespace {

constexpr std::string_view start_over = "start over under another --app-id";

void check_store(const Plan& plan, const StoreCheckpoint& saved) {
  for (const Subtopology& subtopology : plan.subtopologies()) {
    const auto store = std::ranges::find(subtopology.stores, saved.name, &StoreDescription::name);
    if (store == subtopology.stores.end()) continue;
    if (saved.dropped) {
      throw Error(fmt::format(
          "the program has run without store '{}', so that store's state has missed input. Give it a new name, or {}",
          saved.name, start_over));
    }
    std::string change;
    if (subtopology.name != saved.home) {
      change = fmt::format("has its state under '{}', but is now fed by '{}'", saved.home, subtopology.name);
    } else if (store->signature != saved.signature) {
      change = fmt::format("holds {}, but the program now asks for {}", saved.signature, store->signature);
    } else {
      return;
    }
    throw Error(fmt::format("store '{}' {}. Undo the change, give the store a new name, or {}", saved.name, change,
                            start_over));
  }
}

void check_topic(const Environment& environment, const PlannedInput& input, const InputCheckpoint& saved) {
  const InputTopic::Traits topic = environment.topics.input(input.topic).traits();
  if (saved.topic_id != topic.id) {
    throw Error(fmt::format(
        "topic '{}' has been deleted and created anew, so the offsets that were read of it mean nothing; {}",
        input.topic, start_over));
  }
  if (input.stateful && saved.partitions != topic.partitions) {
    throw Error(fmt::format(
        "topic '{}' had {} partitions when its state was built and has {} now, so keys have left their state and "
        "watermarks behind; {}",
        input.topic, saved.partitions, topic.partitions, start_over));
  }
  if (input.source) return;
  const std::string& upstream = environment.plan.subtopologies()[input.upstream].name;
  if (saved.upstream != upstream) {
    throw Error(
        fmt::format("topic '{}' carries the watermarks of '{}', but is now fed by '{}'. Undo the change, give its "
                    "store a new name, or {}",
                    input.topic, saved.upstream, upstream, start_over));
  }
}

void add_stores(const Plan& plan, const Subtopology& from, std::vector<StoreCheckpoint>& stores) {
  for (const StoreDescription& store : from.stores) stores.push_back({store.name, store.signature, from.name});
  const auto reads_it = [&](const PlannedInput& input) {
    return !input.source && &plan.subtopologies()[input.upstream] == &from;
  };
  for (const Subtopology& other : plan.subtopologies()) {
    if (std::ranges::any_of(other.inputs, reads_it)) add_stores(plan, other, stores);
  }
}

void check_input(const Environment& environment, const PlannedInput& input, std::int32_t partition,
                 const InputCheckpoint* saved) {
  if (saved != nullptr) check_topic(environment, input, *saved);

  // A group's offsets may expire. The checkpoint then stands alone.
  const std::optional<std::int64_t> committed = environment.journal->group_offset(input.topic, partition);
  if (!committed || (saved != nullptr && saved->offset == *committed)) return;
  const std::string& group = environment.plan.app_id();
  if (saved == nullptr) {
    throw Error(fmt::format(
        "consumer group '{}' is at offset {} of topic '{}' partition {}, but the changelog has no state for it: the "
        "group is another program's, or the changelog was deleted. Delete the group, or {}",
        group, *committed, input.topic, partition, start_over));
  }
  throw Error(fmt::format(
      "consumer group '{}' was moved to offset {} of topic '{}' partition {}, but the state stands at offset {}, so "
      "records would be lost or counted twice. Move the group back or delete it, or {}",
      group, *committed, input.topic, partition, saved->offset, start_over));
}

}  // namespace

std::vector<StoreCheckpoint> stores_fed_by(const Plan& plan, const Subtopology& subtopology, const Checkpoint& saved) {
  std::vector<StoreCheckpoint> stores;
  add_stores(plan, subtopology, stores);
  for (const StoreCheckpoint& old : saved.stores) {
    if (std::ranges::count(stores, old.name, &StoreCheckpoint::name) == 0) stores.emplace_back(old).dropped = true;
  }
  return stores;
}

void check_compatible(const Environment& environment, const Subtopology& subtopology, std::int32_t partition,
                      const Checkpoint& saved) {
  for (const StoreCheckpoint& store : saved.stores) check_store(environment.plan, store);
  for (const PlannedInput& input : subtopology.inputs) {
    check_input(environment, input, partition, saved.find(input.topic, partition));
  }
}

}  // namespace millrace::detail
