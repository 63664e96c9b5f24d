#include "simulation/plants.hpp"

#include <algorithm>
#include <map>

#include <millrace/engine/recovery/replica.hpp>

using namespace millrace::detail;

namespace {

class InterceptedTopic final : public OutputTopic {
 public:
  InterceptedTopic(OutputTopic& topic, std::function<void(const OutRecord&)> write)
      : topic_(topic), write_(std::move(write)) {}
  [[nodiscard]] Traits traits() const override { return topic_.traits(); }
  void write(const OutRecord& record) override { write_(record); }

 private:
  OutputTopic& topic_;
  std::function<void(const OutRecord&)> write_;
};

bool is_left_out(Plant plant, const OutRecord& record) {
  if (plant == Plant::tombstones_not_logged) return !record.value;
  static const std::map<Plant, char> parts{{Plant::value_fragments_not_logged, 'f'},
                                           {Plant::frame_fragments_not_logged, 'F'},
                                           {Plant::set_elements_not_logged, 'V'},
                                           {Plant::list_chunks_not_logged, 'L'},
                                           {Plant::runs_not_logged, 'B'},
                                           {Plant::segments_not_logged, 'S'},
                                           {Plant::queue_blocks_not_logged, 'Q'},
                                           {Plant::list_bounds_not_logged, 'b'},
                                           {Plant::frame_chunks_not_logged, 'n'},
                                           {Plant::table_rows_not_logged, 'r'},
                                           {Plant::keyed_state_not_logged, 'v'}};
  return parts.contains(plant) && record.key->at(record.key->find('\0') + 1) == parts.at(plant);
}

class FlawedMember final : public MemoryMember {
 public:
  FlawedMember(Plant plant, MemoryLog& log, MemoryGroup& group, const Plan& plan, const std::string& name,
               MemoryBackends& backends)
      : MemoryMember(log, group, plan, name), plant_(plant), cluster_(log), plan_(plan), backends_(backends) {}

  OutputTopic& output(const std::string& name) override {
    OutputTopic& topic = MemoryMember::output(name);
    const auto owner = std::ranges::find(plan_.subtopologies(), name, &Subtopology::changelog);
    if (owner == plan_.subtopologies().end())
      return plant_ == Plant::outputs_survive_abort ? cluster_.output(name) : topic;
    const auto write = [this, &topic, owner](const OutRecord& record) {
      // The checkpoint is left out, because a worker would notice a checkpoint that is not in the changelog.
      if (plant_ == Plant::disk_written_before_commit && record.key != checkpoint_key) {
        Changes changes;
        changes.add(*record.key, record.value ? std::optional(record.value->substr(1)) : std::nullopt);
        backends_.open(task_name(*owner, *record.partition))->write(changes);
      }
      if (!is_left_out(plant_, record)) topic.write(record);
    };
    return intercepted_.try_emplace(name, topic, write).first->second;
  }

  PendingOffsets restore_offsets(const Subtopology& subtopology, std::int32_t partition) override {
    return [this, inquiry = MemoryMember::restore_offsets(subtopology, partition), &subtopology, partition] {
      std::optional<RestoreOffsets> restore_offsets = inquiry();
      if (restore_offsets && plant_ == Plant::restore_ends_at_stable_offset) {
        restore_offsets->changelog.end = cluster_.stable_end({subtopology.changelog, partition});
      }
      if (restore_offsets && plant_ == Plant::stale_disk_trusted)
        restore_offsets->changelog.tombstone_life = time_limit;
      return restore_offsets;
    };
  }

 private:
  [[nodiscard]] bool is_member() const override {
    return plant_ == Plant::zombies_not_fenced || MemoryMember::is_member();
  }
  [[nodiscard]] bool offset_pending(const MemoryLog::TopicPartition& input) const override {
    return plant_ != Plant::stable_offsets_not_awaited && MemoryMember::offset_pending(input);
  }

  Plant plant_;
  MemoryLog& cluster_;
  const Plan& plan_;
  MemoryBackends& backends_;
  std::map<std::string, InterceptedTopic> intercepted_;
};

}  // namespace

std::unique_ptr<MemoryMember> make_member(Plant plant, MemoryLog& log, MemoryGroup& group, const Plan& plan,
                                          const std::string& name, MemoryBackends& backends) {
  if (plant == Plant::none) return std::make_unique<MemoryMember>(log, group, plan, name);
  return std::make_unique<FlawedMember>(plant, log, group, plan, name, backends);
}

std::optional<std::string> as_read(Plant plant, std::string_view key, std::optional<std::string> value) {
  if (plant != Plant::watermarks_left_out_of_checkpoint || !value) return value;
  std::optional<Checkpoint> checkpoint = Checkpoint::from_entry(key, *value);
  if (!checkpoint) return value;
  for (InputCheckpoint& input : checkpoint->inputs) input.watermarks.clear();
  Changes changes;
  checkpoint->add_to(changes);
  changes.for_each([&](std::string_view, std::optional<std::string_view> written) { value = *written; });
  return value;
}
