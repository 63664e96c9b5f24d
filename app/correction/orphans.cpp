#include <millrace/app/correction/orphans.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/app/cluster/inspection.hpp>
#include <millrace/app/correction/read_model_rows.hpp>
#include <millrace/app/correction/topic_rows.hpp>
#include <millrace/connectors/kafka/admin/topic_config.hpp>
#include <millrace/core/log.hpp>
#include <millrace/state/rocks_backends.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t orphan_table_memory = std::size_t{16} << 20;

const InputCheckpoint* find_saved_input(const kafka::Checkpoints& checkpoints, const kafka::TopicPartition& partition) {
  for (const auto& [changelog, checkpoint] : checkpoints) {
    const InputCheckpoint* input = checkpoint.find(partition.first, partition.second);
    if (input != nullptr && !input->is_dormant) return input;
  }
  return nullptr;
}

// With processing time, the old rows would all seem to be orphans.
bool may_have_orphans(const PlannedOutput& output, const Plan& plan) {
  return output.writes_rows() && !output.uses_processing_time(plan);
}

// Returns null for a topic that is not compacted.
std::unique_ptr<KeyedOutput> open_rows(ClusterAccess& cluster, const PlannedOutput& output, const ResetNote& note) {
  const std::optional<SinkDescription>& sink = output.nodes.front()->sink;
  if (!sink) return std::make_unique<ReadModelRows>(cluster, output);
  auto rows = std::make_unique<TopicRows>(cluster, sink->topic,
                                          std::set<std::int64_t>(note.producers.begin(), note.producers.end()));
  return kafka::is_compacted(cluster.admin.config(sink->topic)) ? std::move(rows) : nullptr;
}

// Returns an empty text if there is none.
std::string obstacle_in(ClusterAccess& cluster, const PlannedOutput& output, const ResetNote& note) try {
  const std::unique_ptr<KeyedOutput> rows = open_rows(cluster, output, note);
  if (!rows) return {};
  if (const std::string obstacle = rows->obstacle(); !obstacle.empty())
    return fmt::format("{} would keep its orphans: {}", rows->name(), obstacle);
  RocksBackends temporary(std::nullopt, orphan_table_memory);
  RowTable held(temporary);
  rows->list(held);
  std::size_t unknown = 0;
  held.for_each([&](const OutputRow& row) { unknown += row.writer == OutputRow::Writer::unknown ? 1 : 0; });
  if (unknown == 0 || note.is_sole_writer) return {};
  return fmt::format(
      "{} has {} rows that another program or an earlier release has written, and that may be orphans. If only this "
      "application writes there, add --sole-writer",
      rows->name(), unknown);
} catch (const Error& error) {
  return fmt::format("an output cannot be listed: {}", error.what());
}

}  // namespace

std::vector<std::string> obstacles_to_orphan_removal(ClusterAccess& cluster, const ResetNote& note) {
  std::vector<std::string> obstacles;
  for (const PlannedOutput& output : planned_outputs(cluster.plan)) {
    if (may_have_orphans(output, cluster.plan)) obstacles.push_back(obstacle_in(cluster, output, note));
  }
  std::erase(obstacles, "");
  return obstacles;
}

OrphanRemoval::Status OrphanRemoval::step() {
  std::vector<kafka::TopicPartition> changelogs;
  for (const Subtopology& subtopology : cluster_.plan.subtopologies())
    std::ranges::move(partitions_in(cluster_.admin, subtopology.changelog), std::back_inserter(changelogs));
  const kafka::Checkpoints checkpoints = kafka::last_checkpoints(cluster_.settings.kafka, cluster_.admin, changelogs);
  // Otherwise the reset was interrupted, or state has been imported since, and so the input is not being read again.
  const auto follows_reset = [&](const auto& saved) { return saved.second.generation == note_.generation; };
  if (std::ranges::none_of(checkpoints, follows_reset)) return Status::finished;
  if (!has_caught_up(checkpoints)) return Status::catching_up;
  const std::optional<Time> whole_from = input_whole_from(checkpoints);
  if (!whole_from) return finish();

  bool is_finished = true;
  for (const PlannedOutput& output : planned_outputs(cluster_.plan)) {
    if (!may_have_orphans(output, cluster_.plan) || finished_.contains(output.label)) continue;
    Bounds bounds{*whole_from, time_after_all};
    const std::optional<OutputProgress> progress = progress_of(output, cluster_, checkpoints);
    if (progress) bounds.from = std::max(bounds.from, progress->whole_from);
    if (output.is_decided_by_windows(cluster_.plan)) bounds.until = progress ? progress->watermark : time_before_all;
    // Without every task's progress, it is not known which results are withheld because their input is missing.
    if ((progress || *whole_from == time_before_all) && remove_from(output, bounds)) {
      finished_.insert(output.label);
    } else {
      is_finished = false;
    }
  }
  return is_finished ? finish() : Status::unfinished;
}

OrphanRemoval::Status OrphanRemoval::finish() {
  note_.has_orphans = false;
  write_reset_note(cluster_, note_);
  log::info("the removal of orphans after the reset is complete");
  return Status::finished;
}

bool OrphanRemoval::has_caught_up(const kafka::Checkpoints& checkpoints) {
  for (const ResetNote::Input& input : note_.inputs) goals_[{input.topic, input.partition}] = input.reached;
  for (const Subtopology& subtopology : cluster_.plan.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) {
      for (const kafka::TopicPartition& partition : partitions_in(cluster_.admin, input.topic)) {
        if (!input.source && !goals_.contains(partition))
          goals_[partition] = cluster_.admin.offset(partition, kafka::Admin::End::stable);
        const InputCheckpoint* saved = find_saved_input(checkpoints, partition);
        // A partition may end in a transaction's marker, which a task need not have committed.
        if (saved != nullptr && saved->offset + 1 < goals_[partition]) return false;
      }
    }
  }
  return true;
}

// Returns the event time from which all input has been read again. If that is not known, it logs why.
std::optional<Time> OrphanRemoval::input_whole_from(const kafka::Checkpoints& checkpoints) const {
  const auto give_up = [](const std::string& why) {
    log::warning(
        fmt::format("the rows from before the reset are all kept, because {}. To delete the orphans of a "
                    "range of closed windows, use reprocess",
                    why));
    return std::nullopt;
  };
  if (!note_.replaced_input.empty()) return give_up(fmt::format("topic '{}' was created anew", note_.replaced_input));
  for (const ResetNote::Input& input : note_.inputs) {
    const InputCheckpoint* saved = find_saved_input(checkpoints, {input.topic, input.partition});
    if (input.skips_start && saved != nullptr && !saved->whole_from) {
      return give_up(fmt::format("the start of topic '{}' partition {} was not read again, and its times are unknown",
                                 input.topic, input.partition));
    }
  }
  Time whole_from = time_before_all;
  for (const auto& [changelog, checkpoint] : checkpoints) {
    for (const InputCheckpoint& input : checkpoint.inputs)
      whole_from = std::max(whole_from, from_stored(input.whole_from));
  }
  return whole_from;
}

// Returns whether the output is done with.
bool OrphanRemoval::remove_from(const PlannedOutput& output, const Bounds& bounds) {
  const std::unique_ptr<KeyedOutput> rows = open_rows(cluster_, output, note_);
  if (!rows) return true;
  const std::optional<SinkDescription>& sink = output.nodes.front()->sink;
  if (!sink) return remove_from(*rows, bounds, [&](const OutputRow& row) { return row.version <= note_.last_version; });
  const std::vector<std::int64_t>& ends = note_.output_ends[sink->topic];
  return remove_from(*rows, bounds, [&](const OutputRow& row) {
    return row.partition < std::ssize(ends) && row.version < ends[row.partition];
  });
}

// Results may still be on their way to the output. So orphans are deleted only when two steps have found as many.
bool OrphanRemoval::remove_from(KeyedOutput& output, const Bounds& bounds,
                                const std::function<bool(const OutputRow&)>& is_old) {
  if (const std::string obstacle = output.obstacle(); !obstacle.empty()) {
    log::warning(fmt::format("{} keeps the rows from before the reset: {}", output.name(), obstacle));
    return true;
  }
  RocksBackends temporary(std::nullopt, orphan_table_memory);
  RowTable held(temporary);
  RowTable orphans(temporary);
  output.list(held);
  std::size_t count = 0;
  std::size_t undecided = 0;
  std::size_t of_unknown_writers = 0;
  held.for_each([&](const OutputRow& row) {
    if (!is_old(row) || row.time < bounds.from || row.writer == OutputRow::Writer::another) return;
    if (row.writer == OutputRow::Writer::unknown && !note_.is_sole_writer) {
      ++of_unknown_writers;
    } else if (row.time >= bounds.until) {
      ++undecided;
    } else {
      ++count;
      orphans.put(row);
    }
  });
  if (count > 0 && std::exchange(last_counts_[output.name()], count) != count) return false;
  CorrectionBatches batches(output);
  orphans.for_each([&](OutputRow row) { batches.add({std::move(row), std::nullopt}); });
  batches.flush();
  if (count > 0) log::info(fmt::format("deleted {} orphans of the reset from {}", count, output.name()));
  if (undecided == 0 && of_unknown_writers > 0) {
    log::warning(
        fmt::format("{} keeps {} rows from before the reset, because another program or an earlier release "
                    "has written them. If only this application writes there, reset with --sole-writer",
                    output.name(), of_unknown_writers));
  }
  return undecided == 0;
}

}  // namespace millrace::detail
