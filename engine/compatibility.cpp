#include <millrace/engine/compatibility.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/engine/journal.hpp>

namespace millrace::detail {
namespace {

constexpr std::string_view start_over = "start over under another --app-id";

void check_store(const Plan& plan, const Subtopology& home, const StoreCheckpoint& saved) {
  for (const Subtopology& subtopology : plan.subtopologies()) {
    const auto store = std::ranges::find(subtopology.stores, saved.name, &StoreDescription::name);
    if (store == subtopology.stores.end()) continue;
    if (&subtopology != &home) {
      throw Error(
          fmt::format("store '{}' has its state under '{}', but is now fed by '{}'. Undo the change, give the store a "
                      "new name, or {}",
                      saved.name, home.name, subtopology.name, start_over));
    }
    if (store->signature != saved.signature) {
      throw Error(
          fmt::format("store '{}' holds {}, but the program now asks for {}. Undo the change, give the store a "
                      "new name, or {}",
                      saved.name, saved.signature, store->signature, start_over));
    }
  }
}

void check_input(const Environment& environment, const PlannedInput& input, std::int32_t partition,
                 const InputCheckpoint* saved) {
  const std::int32_t partitions = environment.topics.input(input.topic).traits().partitions;
  if (saved != nullptr && input.stateful && saved->partitions != partitions) {
    throw Error(fmt::format(
        "topic '{}' had {} partitions when its state was built and has {} now, so keys have left their state and "
        "watermarks behind; {}",
        input.topic, saved->partitions, partitions, start_over));
  }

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

void check_compatible(const Environment& environment, const Subtopology& subtopology, std::int32_t partition,
                      const Checkpoint& saved) {
  for (const StoreCheckpoint& store : saved.stores) check_store(environment.plan, subtopology, store);
  for (const PlannedInput& input : subtopology.inputs) {
    check_input(environment, input, partition, saved.find(input.topic, partition));
  }
}

}  // namespace millrace::detail
