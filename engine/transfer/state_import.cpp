#include <millrace/engine/transfer/state_import.hpp>

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/io/partitioner.hpp>
#include <millrace/engine/recovery/compatibility.hpp>
#include <millrace/engine/recovery/replica.hpp>
#include <millrace/engine/source/input.hpp>
#include <millrace/engine/transfer/key_placement.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t piece_bytes = std::size_t{1} << 20;

/// The partition of the source from which a line was exported, and how many partitions the source had then.
struct ExportedFrom {
  std::int32_t partition = 0;
  std::int32_t partitions = 0;
};

// Returns nothing for a store behind a repartition. Only the state in a source's own tasks depends on how the producers
// partition their records.
std::optional<ExportedFrom> exported_from(const StateLine& line, const Subtopology& subtopology, std::int32_t tasks) {
  const auto partition = line.find<std::int32_t>("partition");
  if (!partition || !subtopology.inputs.front().source) return std::nullopt;
  const std::int32_t partitions = line.find<std::int32_t>("partitions").value_or(tasks);
  if (*partition < 0 || *partition >= partitions) {
    throw BadRecord("partition", fmt::format("{} is not one of {} partitions", *partition, partitions));
  }
  return ExportedFrom{*partition, partitions};
}

}  // namespace

StateImport::StateImport(const Environment& environment, const LookUp& look_up)
    : environment_(environment), budget_{.limit = environment.settings.cache_bytes} {
  for (const Subtopology& subtopology : environment.plan.subtopologies()) {
    Stage& stage = stages_.emplace_back(subtopology);
    const PlannedInput& input = subtopology.inputs.front();
    const InputTopic::Traits topic = environment.topics.input(input.topic).traits();
    for (std::int32_t partition = 0; partition < topic.partitions; ++partition) {
      Slot& slot = stage.slots.emplace_back();
      slot.backend = environment.backends.open(task_name(subtopology, partition));
      slot.task = std::make_unique<OfflineTask>(environment, subtopology, partition, *slot.backend, budget_);
      slot.offsets = look_up(input.topic, partition);
      slot.input = first_checkpoint(environment.plan, input, topic, partition,
                                    input.source ? slot.offsets.start : slot.offsets.end);
    }
    for (const auto& [node, store] : stage.slots.front().task->stores()) {
      const OperatorNode& op = environment.plan.graph().operator_at({node});
      const Target& target = targets_.try_emplace(op.stores.front().name, *this, stage, op).first->second;
      for (const std::string& kind : target.transfer->entry_kinds()) {
        if (std::ranges::count(kinds_, kind) == 0) kinds_.push_back(kind);
      }
    }
  }
}

void StateImport::add(std::string_view text) {
  const StateLine line(text);
  const std::string kind = line.find<std::string>("kind").value_or("");
  if (ended_) throw BadRecord("it comes after the end line");
  if (std::exchange(begun_, true) == (kind == "header")) {
    throw BadRecord(fmt::format(R"(a state file begins with its one header, {{"kind":"header","version":{}}})",
                                state_file_version));
  }
  if (kind == "header") {
    if (const auto version = line.get<std::int64_t>("version"); version != state_file_version) {
      throw BadRecord(unknown_file_version(version));
    }
  } else if (kind == "source") {
    add_source(line);
  } else if (kind == "store") {
    add_store(line);
  } else if (kind == "end") {
    line.allow_only({});
    ended_ = true;
  } else {
    add_entry(kind, line);
  }
  if (budget_.exceeded()) spill();
}

void StateImport::add_source(const StateLine& line) {
  line.allow_only({"topic", "partition", "offset", "watermark", "topic_id"});
  const auto topic = line.get<std::string>("topic");
  const auto stage = std::ranges::find_if(stages_, [&](const Stage& each) {
    return each.subtopology.inputs.front().source && each.subtopology.inputs.front().topic == topic;
  });
  if (stage == stages_.end()) {
    throw BadRecord("topic", fmt::format("this program does not read '{}', but: {}", topic,
                                         fmt::join(environment_.plan.source_topics(), ", ")));
  }
  const auto partition = line.get<std::int32_t>("partition");
  if (partition < 0 || partition >= std::ssize(stage->slots)) {
    throw BadRecord("partition", fmt::format("topic '{}' has {} partitions", topic, stage->slots.size()));
  }
  Slot& slot = stage->slots[partition];
  if (std::exchange(slot.named, true)) throw BadRecord("partition", "an earlier line has the same topic and partition");
  if (line.find<std::string>("topic_id").value_or(slot.input.topic_id) != slot.input.topic_id) {
    throw BadRecord("topic_id",
                    fmt::format("'{}' is not the topic that this offset is of. Write the offset at which to "
                                "go on in the present one, and delete topic_id",
                                topic));
  }
  slot.input.offset = line.find<std::int64_t>("offset").value_or(slot.offsets.start);
  if (slot.input.offset < 0 || slot.input.offset > slot.offsets.end) {
    throw BadRecord("offset",
                    fmt::format("the partition's offsets are {} to {}", slot.offsets.first, slot.offsets.end));
  }
  if (slot.input.offset < slot.offsets.first) {
    warn_once(fmt::format(
        "retention has removed records of topic '{}' that the state has not read; 'run' will say how to go on", topic));
  }
  slot.input.watermarks = {millis(line.find<Time>("watermark").value_or(time_before_all)), millis(time_before_all)};
}

StateImport::Target& StateImport::target_of(const StateLine& line) {
  const auto name = line.get<std::string>("store");
  const auto found = targets_.find(name);
  if (found == targets_.end()) {
    throw BadRecord("store", fmt::format("this program has no store '{}'; rename or delete its lines. It has: {}", name,
                                         fmt::join(std::views::keys(targets_), ", ")));
  }
  found->second.named = true;
  return found->second;
}

void StateImport::add_store(const StateLine& line) {
  Target& target = target_of(line);
  target.transfer->import_store_line(line, target);
  Stage& stage = target.stage();
  const auto tasks = static_cast<std::int32_t>(stage.slots.size());
  if (const auto from = exported_from(line, stage.subtopology, tasks); from && from->partitions != tasks)
    stage.levels_watermarks = true;
  target.whole_from = std::max(target.whole_from, line.find<Time>("whole_from").value_or(time_before_all));
}

void StateImport::add_entry(const std::string& kind, const StateLine& line) {
  if (std::ranges::count(kinds_, kind) == 0)
    throw BadRecord("kind", fmt::format("expected {} or end", fmt::join(kinds_, ", ")));
  Target& target = target_of(line);
  target.transfer->import_entry(kind, line, target);
  ++entries_;
}

std::vector<Operator*> StateImport::Target::operators() const {
  std::vector<Operator*> all(tasks());
  for (std::int32_t partition = 0; partition < tasks(); ++partition) all[partition] = &at(partition);
  return all;
}

std::vector<TaskState*> StateImport::Target::upstream_states() const {
  const PlannedInput& input = stage_.subtopology.inputs.front();
  std::vector<TaskState*> states;
  if (input.source) return states;
  for (const Slot& slot : import_.stages_[input.upstream].slots) states.push_back(&slot.task->context().state);
  return states;
}

Operator* StateImport::Target::same_task(const StateLine& line) const {
  const std::optional<ExportedFrom> from = exported_from(line, stage_.subtopology, tasks());
  return from && from->partitions == tasks() ? &at(from->partition) : nullptr;
}

Operator& StateImport::Target::task_for(const StateLine& line, const void* key, std::string_view key_bytes) {
  const PlannedInput& input = stage_.subtopology.inputs.front();
  const std::int32_t tasks = this->tasks();
  if (!input.source) return at(partition_for(key_bytes, tasks));
  if (Operator* same = same_task(line)) return *same;
  const std::optional<ExportedFrom> placement = exported_from(line, stage_.subtopology, tasks);
  if (input.source->schemas.key && tasks > 1) {
    throw BadRecord(
        fmt::format("the keys of '{}' start with their producers' schema ids, so there is no telling where they go. "
                    "Give each window its partition, and set partitions to {}",
                    input.topic, tasks));
  }
  std::string on_topic;
  input.source->write_key(key, on_topic);
  if (placement && tasks > 1) {
    if (partition_for(on_topic, placement->partitions) != placement->partition) {
      throw BadRecord(
          fmt::format("Kafka's Java partitioner would not have put this key in partition {} of {}, so there is no "
                      "telling where the "
                      "producers of '{}' put it now. Give each window its new partition, and set partitions to {}",
                      placement->partition, placement->partitions, input.topic, tasks));
    }
    stage_.has_moved_keys = true;
  }
  return at(partition_for(on_topic, tasks));
}

void StateImport::check_complete() const {
  if (!ended_) throw BadRecord(R"(the last line is not {"kind":"end"}, so the file may have been cut short)");
}

ReadRequest StateImport::unread_part(const Stage& stage, const Slot& slot) {
  const bool starts_at_first = !slot.named && std::ranges::any_of(stage.slots, &Slot::named);
  return {.partition = slot.input.partition,
          .offset = starts_at_first ? slot.offsets.first : std::max(slot.input.offset, slot.offsets.first)};
}

void StateImport::check_unread(const std::function<void()>& wait) const {
  for (const Stage& stage : stages_) {
    if (stage.has_moved_keys) check_unread_keys(stage, wait);
    if (stage.levels_watermarks) check_none_late(stage, wait);
  }
}

void StateImport::check_unread_keys(const Stage& stage, const std::function<void()>& wait) const {
  const std::string& topic = stage.subtopology.inputs.front().topic;
  for (const Slot& slot : stage.slots) {
    read_to_end(environment_.topics.input(topic), unread_part(stage, slot), wait, [&](const RawRecord& record) {
      std::ignore = check_unread_key({topic, slot.input.partition, record.offset}, record.key.value_or(""),
                                     slot.input.partitions, partitioner_named("murmur2"));
    });
  }
}

// A partition that the file does not name starts with the lowest watermark.
void StateImport::check_none_late(const Stage& stage, const std::function<void()>& wait) const {
  std::int64_t lowest = millis(time_after_all);
  std::int64_t highest = millis(time_before_all);
  for (const Slot& slot : stage.slots) {
    if (!slot.named) continue;
    lowest = std::min(lowest, slot.input.watermarks.front());
    highest = std::max(highest, slot.input.watermarks.front());
  }
  const std::string& topic = stage.subtopology.inputs.front().topic;
  for (const Slot& slot : stage.slots) {
    if ((slot.named ? slot.input.watermarks.front() : lowest) >= highest) continue;
    require_nothing_unread(environment_.topics, topic, unread_part(stage, slot), time_at(highest), wait);
  }
}

// A partition that the file does not name was added after the export. It is read from its first offset, and starts with
// the lowest watermark of the other partitions.
void StateImport::place_unnamed_partitions(Stage& stage) {
  std::optional<std::vector<std::int64_t>> lowest;
  for (const Slot& slot : stage.slots) {
    if (slot.named && (!lowest || slot.input.watermarks < *lowest)) lowest = slot.input.watermarks;
  }
  const PlannedInput& input = stage.subtopology.inputs.front();
  if (input.source && !lowest) {
    log::warning(
        fmt::format("no line gives an offset of topic '{}', so it is read from where --start-from says", input.topic));
  }
  for (Slot& slot : stage.slots) {
    if (slot.named || !lowest) continue;
    slot.input.offset = slot.offsets.first;
    slot.input.watermarks = *lowest;
  }
}

void StateImport::finish(const ForTask<Changes>& write_state, const ForTask<Checkpoint>& write_checkpoint) {
  check_complete();
  for (auto& [name, target] : targets_) {
    if (!target.named) log::warning(fmt::format("no line is about store '{}', so it starts empty", name));
    target.transfer->finish_import(target);
  }
  spill();

  for (Stage& stage : stages_) {
    place_unnamed_partitions(stage);
    for (const Slot& slot : stage.slots) {
      Changes piece;
      for (const auto cursor = slot.backend->scan("", ""); cursor->valid(); cursor->next()) {
        piece.add(cursor->key(), cursor->value());
        if (piece.bytes() > piece_bytes) write_state(stage.subtopology, slot.input.partition, std::exchange(piece, {}));
      }
      write_state(stage.subtopology, slot.input.partition, piece);
      write_checkpoint(stage.subtopology, slot.input.partition, checkpoint_of(stage, slot));
    }
  }
}

// A store that the file does not mention is left out of the checkpoint, so that the first run treats it as a new store.
Checkpoint StateImport::checkpoint_of(const Stage& stage, const Slot& slot) const {
  Checkpoint checkpoint{{slot.input}, stores_fed_by(environment_.plan, stage.subtopology, {})};
  const auto is_unnamed = [&](const StoreCheckpoint& store) { return !targets_.at(store.name).named; };
  const bool has_all_stores = std::erase_if(checkpoint.stores, is_unnamed) == 0;
  for (StoreCheckpoint& store : checkpoint.stores) {
    if (store.home == stage.subtopology.name) store.whole_from = to_stored(targets_.at(store.name).whole_from);
  }
  // The imported windows stand for the records before the start offset, so the input does not count as incomplete.
  InputCheckpoint& input = checkpoint.inputs.front();
  const bool has_watermark = !input.watermarks.empty() && input.watermarks.front() != millis(time_before_all);
  if (has_all_stores && !has_watermark) input.latest_time = millis(no_record_yet);
  return checkpoint;
}

void StateImport::spill() {
  for (const Stage& stage : stages_) {
    for (const Slot& slot : stage.slots) slot.task->spill();
  }
}

void StateImport::warn_once(const std::string& message) {
  if (warnings_.insert(message).second) log::warning(message);
}

}  // namespace millrace::detail
