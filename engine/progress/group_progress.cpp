#include <millrace/engine/progress/group_progress.hpp>

#include <algorithm>

#include <millrace/engine/io/transaction.hpp>

namespace millrace::detail {

GroupProgress::GroupProgress(const Environment& environment) : environment_(environment) {
  if (!environment.live()) return;
  const std::vector<Subtopology>& subtopologies = environment.plan.subtopologies();
  due_downstream_.assign(subtopologies.size(), time_before_all);
  for (std::size_t index = 0; index < subtopologies.size(); ++index) {
    for (const PlannedInput& input : subtopologies[index].inputs) {
      const std::int32_t partitions = environment.topics.input(input.topic).traits().partitions;
      Topic& topic = topics_[input.node] = {&input, index, std::vector<Partition>(partitions)};
      if (input.follows_partitions()) topic.followed.emplace(*input.source->idle_timeout);
      const bool moves_on_demand = !input.source || (input.time_based && input.source->idle_timeout != never);
      in_use_ |= topic.followed || (moves_on_demand && partitions > environment.settings.eager_watermark_partitions);
    }
  }
  for (auto& [node, topic] : topics_) {
    topic.is_followed = std::ranges::any_of(topics_, [&leader = *topic.input](const auto& other) {
      return other.second.followed && leads(leader, *other.second.input);
    });
  }
}

void GroupProgress::begin_update() {
  for (auto& [node, topic] : topics_) {
    for (Partition& partition : topic.partitions) partition.is_own = false;
  }
}

void GroupProgress::note_own(const PlannedInput& input, std::int32_t partition, const ProgressNote& note) {
  topics_.at(input.node).partitions.at(partition) = {note, true};
}

void GroupProgress::end_update() {
  read_other_notes();
  find_due_downstream();
  for (auto& [node, topic] : topics_) {
    if (topic.followed) update_followed_time(topic);
  }
}

void GroupProgress::read_other_notes() {
  const auto is_all_own = [](const auto& each) {
    return std::ranges::all_of(each.second.partitions, &Partition::is_own);
  };
  if (std::ranges::all_of(topics_, is_all_own)) return;
  for (const InputOffset& offset : environment_.transaction->poll_group_offsets()) {
    for (auto& [node, topic] : topics_) {
      if (topic.input->topic != offset.topic || offset.partition >= std::ssize(topic.partitions)) continue;
      Partition& partition = topic.partitions[offset.partition];
      if (!partition.is_own) partition.note = ProgressNote::read(offset.metadata);
    }
  }
}

// Each round carries the due times one repartition further upstream. Rounds are needed because of cycles: a
// sub-topology may feed itself, or another sub-topology that feeds it.
void GroupProgress::find_due_downstream() {
  std::ranges::fill(due_downstream_, time_after_all);
  for (std::size_t round = 0; round < due_downstream_.size(); ++round) {
    for (const auto& [node, topic] : topics_) {
      if (topic.input->source) continue;
      Time& due = due_downstream_[topic.input->upstream];
      for (const Partition& partition : topic.partitions) due = std::min(due, due_at(topic, partition));
    }
  }
}

void GroupProgress::update_followed_time(Topic& follower) const {
  LeadingTimes leading;
  for (const auto& [node, topic] : topics_) {
    if (!leads(*topic.input, *follower.input)) continue;
    for (const Partition& partition : topic.partitions) leading.add(partition.note.event_time, partition.note.is_quiet);
  }
  follower.followed->update(environment_.clock.now(), leading);
}

Time GroupProgress::due_at(const Topic& topic, const Partition& partition) const {
  const Time downstream = due_downstream_[topic.subtopology];
  return std::min(partition.note.due_at,
                  within_limit(downstream) ? downstream + partition.note.holds_back : downstream);
}

Time GroupProgress::due_at(TaskId task) const {
  return due_at(environment_.plan.subtopologies()[task.subtopology].inputs.front(), task.partition);
}

Time GroupProgress::due_at(const PlannedInput& input, std::int32_t partition) const {
  const Topic& topic = topics_.at(input.node);
  return due_at(topic, topic.partitions.at(partition));
}

Time GroupProgress::followed_time(const PlannedInput& source, Time seen_at) const {
  return topics_.at(source.node).followed->as_of(seen_at);
}

}  // namespace millrace::detail
