#include <millrace/engine/transfer/savepoint_import.hpp>

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/recovery/compatibility.hpp>
#include <millrace/engine/source/input.hpp>

namespace millrace::detail {
namespace {

constexpr std::string_view same_program_advice =
    "Import with the program and the flags that made the export, and upgrade the new application afterward";

// A source has two watermarks, and goes by the higher one.
std::int64_t source_watermark_in(const InputCheckpoint& input) {
  return input.watermarks.empty() ? millis(time_before_all) : std::ranges::max(input.watermarks);
}

}  // namespace

SavepointImport::SavepointImport(const Environment& environment, StateImport::LookUp look_up, FindLayout find_layout,
                                 std::function<void()> wait)
    : environment_(environment),
      look_up_(std::move(look_up)),
      find_layout_(std::move(find_layout)),
      wait_(std::move(wait)),
      saved_(environment),
      context_{environment, saved_,
               [this](const PlannedInput& input) -> ProducerPartitioner& { return producers_of(input); },
               [this](const std::string& store) -> StoreMover& { return movers_.at(store); }},
      unread_(context_) {}

bool SavepointImport::reads(std::string_view first_line) {
  return StateLine(first_line).find<std::int64_t>("version").value_or(state_file_version) != state_file_version;
}

void SavepointImport::check_complete() const {
  if (!saved_.is_complete()) throw BadRecord("the last line is not the end line, so the file may have been cut short");
}

std::int32_t SavepointImport::partitions_now(const std::string& topic) const {
  return environment_.topics.input(topic).traits().partitions;
}

void SavepointImport::distribute() {
  check_complete();
  check_program();
  const Plan& plan = environment_.plan;
  for (const Subtopology& subtopology : plan.subtopologies()) {
    add_movers(subtopology, stages_.emplace_back(environment_, subtopology));
    for (const PlannedInput& input : subtopology.inputs) {
      if (input.source) check_source(input);
    }
  }
  for (auto& [name, mover] : movers_) mover.run();
  for (auto& [name, tasks] : saved_.stages) {
    const auto count = static_cast<std::int32_t>(tasks.size());
    for (std::int32_t partition = 0; partition < count; ++partition)
      unread_.add_task(tasks[partition], partition, count);
  }
  for (std::size_t index = 0; index < stages_.size(); ++index) {
    move_task_entries(plan.subtopologies()[index], stages_[index]);
    checkpoints_.push_back(checkpoints_of(plan.subtopologies()[index], stages_[index].size()));
  }

  if (!plan.uses_ledger()) saved_.ledger.clear();
  if (saved_.ledger.empty()) return;
  // After a reset, an application keeps its own ledger, which is no older than the file's.
  read_to_end(environment_.topics.input(plan.ledger_topic()), {}, wait_, [&](const RawRecord& /*record*/) {
    if (saved_.app_id == plan.app_id()) return saved_.ledger.clear();
    throw Error(fmt::format("both '{}' and '{}' have a ledger of effects that have fired. Import under a new --app-id",
                            saved_.app_id, plan.app_id()));
  });
}

void SavepointImport::check_program() {
  const Plan& plan = environment_.plan;
  for (const auto& [stage, tasks] : saved_.stages) {
    for (const SavedTask& task : tasks) {
      for (const StoreCheckpoint& store : task.checkpoint.stores) {
        StoreCheckpoint& known = stores_.try_emplace(store.name, store).first->second;
        known.kinds.insert(store.kinds.begin(), store.kinds.end());
        known.whole_from = std::max(known.whole_from, store.whole_from);
      }
    }
  }
  // The numbers of partitions decide which repartitions a plan has, so a store may have another home now.
  Checkpoint rehomed;
  for (const Subtopology& subtopology : plan.subtopologies()) {
    for (const StoreDescription& store : subtopology.stores) {
      const auto found = stores_.find(store.name);
      if (found != stores_.end()) {
        rehomed.stores.emplace_back(found->second).home = subtopology.name;
        continue;
      }
      // An application that has read nothing for a store has no record of it.
      for (const std::size_t index : plan.upstream_of(subtopology.nodes.back())) {
        const auto* source = std::get_if<SourceNode>(&plan.graph().nodes[index].role);
        if (source == nullptr) continue;
        const auto has_run = [](const InputCheckpoint* input) { return !input->watermarks.empty(); };
        if (std::ranges::any_of(saved_.inputs(source->topic), has_run))
          throw Error(fmt::format("the file has no store '{}'. {}", store.name, same_program_advice));
      }
    }
  }
  for (const auto& [name, store] : stores_) {
    if (std::ranges::count(rehomed.stores, name, &StoreCheckpoint::name) == 0 || !saved_.stages.contains(store.home))
      throw Error(fmt::format("the file has a store '{}', and this program has none. {}", name, same_program_advice));
  }
  try {
    check_stores(plan, rehomed);
  } catch (const Error& error) {
    const std::string_view what = error.what();
    throw Error(fmt::format("{}. {}", what.substr(0, what.find(". Undo the change")), same_program_advice));
  }
  const std::vector<std::string> topics = plan.source_topics();
  for (const auto& [topic, partition] : std::views::keys(saved_.positions)) {
    if (std::ranges::count(topics, topic) == 0)
      throw Error(fmt::format("this program does not read topic '{}'. {}", topic, same_program_advice));
  }
}

void SavepointImport::add_movers(const Subtopology& subtopology, NewTasks& tasks) {
  const Plan& plan = environment_.plan;
  for (const std::size_t index : subtopology.nodes) {
    const OperatorNode* op = plan.graph().nodes[index].as_operator();
    if (op == nullptr) continue;
    for (const StoreDescription& store : op->stores) {
      if (!stores_.contains(store.name)) continue;
      std::optional<StateLayout> layout = find_layout_(plan.graph(), *op, store);
      const std::size_t placed =
          layout && !layout->placed_like.empty() ? plan.node_of_store(layout->placed_like).value_or(index) : index;
      StoreMover& mover = movers_
                              .try_emplace(store.name, context_, store.name, std::move(layout),
                                           placement_of(plan, plan.graph().operator_at({placed})),
                                           saved_.stages.at(stores_.at(store.name).home), tasks)
                              .first->second;
      if (!mover.layout()) continue;
      for (const auto& [repartition, redirect] : mover.layout()->redirects)
        unread_.redirect(repartition, redirect, mover);
      if (mover.stays() || mover.layout()->fits_any_task) continue;
      for (const SavedTask& task : mover.from()) {
        for (const InputCheckpoint& input : task.checkpoint.inputs) relocated_.insert(input.topic);
      }
    }
  }
}

void SavepointImport::check_source(const PlannedInput& input) {
  const InputTopic::Traits topic = environment_.topics.input(input.topic).traits();
  const std::int32_t old_partitions = saved_.partitions_of(input.topic);
  // A worker gives such a topic the watermark of the others, which a checkpoint from the import would prevent.
  const auto has_run = [&](const PlannedInput& other) { return other.source && saved_.partitions_of(other.topic) > 0; };
  if (old_partitions == 0 && std::ranges::any_of(environment_.plan.subtopology_of(input.node).inputs, has_run)) {
    throw Error(fmt::format("'{}' has never read topic '{}'. Run it until it has taken that topic in, and export again",
                            saved_.app_id, input.topic));
  }
  if (topic.partitions < old_partitions) {
    throw Error(fmt::format("topic '{}' had {} partitions and has {} now. A source can only gain partitions",
                            input.topic, old_partitions, topic.partitions));
  }
  for (const InputCheckpoint* saved : saved_.inputs(input.topic)) {
    const auto found = saved_.positions.find({input.topic, saved->partition});
    const std::string where = fmt::format("topic '{}' partition {}", input.topic, saved->partition);
    if (found == saved_.positions.end()) throw Error(fmt::format("the file has no source line for {}", where));
    const SavedPosition& position = found->second;
    if (position.topic_id.value_or(topic.id) != topic.id) {
      throw Error(
          fmt::format("'{}' is not the topic that the file's offsets are of. In its source lines, write the offsets at "
                      "which to go on in the present topic, and delete topic_id",
                      input.topic));
    }
    const StateImport::Offsets offsets = look_up_(input.topic, saved->partition);
    if (position.offset < 0 || position.offset > offsets.end) {
      throw Error(fmt::format("the file goes on at offset {} of {}, whose offsets are {} to {}", position.offset, where,
                              offsets.first, offsets.end));
    }
    if (position.offset < offsets.first)
      log::warning(fmt::format("retention has removed unread records of {}; 'run' will say how to go on", where));
  }
  const bool has_grown = old_partitions != 0 && old_partitions != topic.partitions;
  const bool keeps_keys_together = !input.source->copartitioned.empty() && input.source->custom_partitioner.empty();
  if (has_grown && keeps_keys_together) std::ignore = producers_of(input);
}

// Reads the unread records first. They show the producers' partitioner, and none may be where its key no longer goes.
ProducerPartitioner& SavepointImport::producers_of(const PlannedInput& input) {
  const std::int32_t partitions = partitions_now(input.topic);
  const auto [found, is_new] = producers_.try_emplace(input.topic, saved_, *input.source, partitions);
  ProducerPartitioner& producers = found->second;
  for (std::int32_t partition = 0; is_new && partition < partitions; ++partition) {
    const std::int64_t start = std::max(start_of(input.topic, partition), look_up_(input.topic, partition).first);
    read_to_end(environment_.topics.input(input.topic), {.partition = partition, .offset = start}, wait_,
                [&](const RawRecord& record) { producers.observe(input.topic, partition, record); });
  }
  return producers;
}

std::int64_t SavepointImport::start_of(const std::string& topic, std::int32_t partition) const {
  if (const auto found = saved_.positions.find({topic, partition}); found != saved_.positions.end())
    return found->second.offset;
  const std::int32_t old_partitions = saved_.partitions_of(topic);
  const StateImport::Offsets offsets = look_up_(topic, partition);
  return old_partitions != 0 && partition >= old_partitions ? offsets.first : offsets.start;
}

// The store without a name has the task's own entries. Its fragments ('F') have gone into the unread records, and its
// place among the resent dead letters ('R') is in a topic of the old application. That leaves how far the task's
// watermarks have closed windows ('C').
void SavepointImport::move_task_entries(const Subtopology& subtopology, NewTasks& tasks) {
  const auto old = saved_.stages.find(subtopology.name);
  if (old == saved_.stages.end()) return;
  const auto same_task = [](StoreMove& move) {
    move.scan('C', "",
              [&](std::string_view key, std::string_view value) { move.put(move.old_task(), 'C', key, value); });
  };
  const bool has_same_tasks = std::ssize(old->second) == tasks.size();
  StateLayout layout{
      .rules = (has_same_tasks ? PartRules{{"C", same_task}} : lowest_everywhere("C")) + skipped_parts("FR"),
      .names_tasks = true};
  StoreMover(context_, "", std::move(layout), {.inputs = {&subtopology.inputs.front()}}, old->second, tasks).run();
}

// A key's state has advanced to the watermark of its old partition. If the key may now come from another partition,
// that one must be no further behind, so all start at the highest. A new partition otherwise starts at the lowest,
// which no later stage has passed.
std::vector<InputCheckpoint> SavepointImport::source_checkpoints(const PlannedInput& input) const {
  const InputTopic::Traits topic = environment_.topics.input(input.topic).traits();
  const std::vector<const InputCheckpoint*> old = saved_.inputs(input.topic);
  const std::int32_t old_partitions = saved_.partitions_of(input.topic);
  const bool is_levelled = old_partitions != topic.partitions && relocated_.contains(input.topic);
  std::int64_t lowest = millis(std::ssize(old) == old_partitions ? time_after_all : time_before_all);
  std::int64_t highest = millis(time_before_all);
  std::optional<std::int64_t> latest_time;
  std::optional<std::int64_t> whole_from;
  for (const InputCheckpoint* saved : old) {
    const std::int64_t watermark = source_watermark_in(*saved);
    lowest = std::min(lowest, watermark);
    if (is_levelled && within_limit(time_at(watermark))) highest = std::max(highest, watermark);
    latest_time = std::max(latest_time, saved->latest_time);
    whole_from = std::max(whole_from, saved->whole_from);
  }

  std::vector<InputCheckpoint> all;
  for (std::int32_t partition = 0; partition < topic.partitions; ++partition) {
    InputCheckpoint& next = all.emplace_back(
        first_checkpoint(environment_.plan, input, topic, partition, start_of(input.topic, partition)));
    if (const InputCheckpoint* saved = saved_.input(input.topic, partition)) {
      next.watermarks = saved->watermarks;
      next.latest_time = saved->latest_time;
      next.whole_from = is_levelled ? whole_from : saved->whole_from;
      next.follows_gap = saved->follows_gap;
      next.is_reference = saved->is_reference;
      if (saved_.positions.at({input.topic, partition}).topic_id) {
        next.skips = saved->skips;
        if (next.offset == saved->offset) next.last_read = saved->last_read;
      }
    } else if (old_partitions != 0 && partition >= old_partitions) {
      next.watermarks = {lowest, millis(time_before_all)};
      next.latest_time = latest_time;
      next.whole_from = whole_from;
    }
    if (source_watermark_in(next) >= highest) continue;
    const ReadRequest unread{partition, std::max(next.offset, look_up_(input.topic, partition).first)};
    require_nothing_unread(environment_.topics, input.topic, unread, time_at(highest), wait_);
    next.watermarks = {highest, millis(time_before_all)};
  }
  return all;
}

// Every task starts at the lowest watermark that any old task had from any writer. No unread record is behind that.
std::vector<InputCheckpoint> SavepointImport::repartition_checkpoints(const PlannedInput& input) const {
  const Plan& plan = environment_.plan;
  const InputTopic::Traits topic = environment_.topics.input(input.topic).traits();
  const std::vector<const InputCheckpoint*> old = saved_.inputs(input.topic);
  const bool knows_all = !old.empty() && std::ssize(old) == saved_.partitions_of(input.topic);
  std::int64_t lowest = millis(knows_all ? time_after_all : time_before_all);
  std::optional<std::int64_t> latest_time;
  std::optional<std::int64_t> whole_from = to_stored(unread_.whole_from(input.topic));
  for (const InputCheckpoint* saved : old) {
    lowest =
        std::min(lowest, saved->watermarks.empty() ? millis(time_before_all) : std::ranges::min(saved->watermarks));
    latest_time = std::max(latest_time, saved->latest_time);
    whole_from = std::max(whole_from, saved->whole_from);
  }
  const std::int32_t writers = partitions_now(plan.subtopologies()[input.upstream].inputs.front().topic);
  std::vector<InputCheckpoint> all;
  for (std::int32_t partition = 0; partition < topic.partitions; ++partition) {
    InputCheckpoint& next =
        all.emplace_back(first_checkpoint(plan, input, topic, partition, look_up_(input.topic, partition).end));
    next.watermarks.assign(writers, lowest);
    next.latest_time = latest_time;
    next.whole_from = whole_from;
  }
  return all;
}

std::vector<Checkpoint> SavepointImport::checkpoints_of(const Subtopology& subtopology, std::int32_t tasks) const {
  Checkpoint common;
  KeyEvidence evidence;
  for (const auto& [name, old] : saved_.stages) {
    for (const SavedTask& task : old) evidence.merge(task.checkpoint.key_evidence);
  }
  common.key_evidence = evidence.copy();
  for (const auto& [name, store] : stores_) common.stores.push_back(store);
  common.stores = stores_fed_by(environment_.plan, subtopology, common);
  std::erase_if(common.stores, [](const StoreCheckpoint& store) { return store.dropped; });

  std::vector<Checkpoint> all(tasks, common);
  for (const PlannedInput& input : subtopology.inputs) {
    for (InputCheckpoint& next : input.source ? source_checkpoints(input) : repartition_checkpoints(input))
      all.at(next.partition).inputs.push_back(std::move(next));
  }
  return all;
}

void SavepointImport::finish(Topics& topics, const StateImport::ForTask<Changes>& write_state,
                             const StateImport::ForTask<Checkpoint>& write_checkpoint) {
  constexpr std::size_t most_bytes_at_once = std::size_t{1} << 20;
  unread_.write_to(topics);
  for (const auto& [key, value] : saved_.ledger)
    topics.output(environment_.plan.ledger_topic()).write({.key = key, .value = value, .partition = 0});
  for (std::size_t index = 0; index < stages_.size(); ++index) {
    const Subtopology& subtopology = environment_.plan.subtopologies()[index];
    for (std::int32_t partition = 0; partition < stages_[index].size(); ++partition) {
      Changes piece;
      for (const auto cursor = stages_[index].backend(partition).scan("", ""); cursor->valid(); cursor->next()) {
        piece.add(cursor->key(), cursor->value());
        if (piece.bytes() > most_bytes_at_once) write_state(subtopology, partition, std::exchange(piece, {}));
      }
      write_state(subtopology, partition, piece);
      write_checkpoint(subtopology, partition, checkpoints_[index][partition]);
    }
  }
}

}  // namespace millrace::detail
