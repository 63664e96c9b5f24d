#include <millrace/app/cluster/key_sample.hpp>

#include <algorithm>
#include <list>

#include <millrace/app/worker/memory_budget.hpp>
#include <millrace/connectors/kafka/fetch/consumer.hpp>
#include <millrace/engine/source/partition_check.hpp>
#include <millrace/engine/source/record_decoder.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t sampled_records = 100;
// Sampling only finds a fault sooner than the run would. So it gives up after this time, and a partition without a
// leader does not hold up the start.
constexpr std::chrono::seconds sampling_time{10};

struct PartitionSample {
  /// Checks the records that have arrived. Returns true once the sample is complete.
  bool take() {
    const Batch batch = reader->read(sampled_records - taken);
    for (const RawRecord& raw : batch.records) {
      Decoder::Decoded decoded;
      try {
        if (decoder.ready(raw)) decoder.decode(raw, 0, decoded);
      } catch (const BadRecord&) {
        continue;  // The run will handle this record as --on-bad-record says.
      }
      if (decoded.key != nullptr) check.check(raw, decoded.key);
    }
    taken += batch.records.size();
    return taken == sampled_records || batch.state == Batch::State::ended;
  }

  std::unique_ptr<Reader> reader;
  RecordDecoder decoder;
  PartitionCheck check;
  std::size_t taken = 0;
};

}  // namespace

std::shared_ptr<KeyEvidence> sample_keys(const Plan& plan, const Settings& settings, kafka::Admin& admin,
                                         const Inspection& inspection, const kafka::Offsets& starts) {
  auto evidence = std::make_shared<KeyEvidence>();
  for (const auto& [changelog, checkpoint] : inspection.checkpoints()) evidence->merge(checkpoint.key_evidence);

  kafka::Offsets offsets = starts;
  std::vector<std::pair<const SourceNode*, kafka::TopicPartition>> unread;
  for (const Subtopology& subtopology : plan.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) {
      if (!input.source || input.source->copartitioned.empty()) continue;
      const std::vector<kafka::TopicPartition> partitions = inspection.partitions_of(input.topic);
      for (const kafka::TopicPartition& partition : partitions) {
        // A worker does not sample a partition that has a checkpoint. Sampling would delay the restart, and the worker
        // is about to check the same records anyway.
        const InputCheckpoint* saved = inspection.saved(subtopology, partition);
        if (partitions.size() == 1 || (saved != nullptr && settings.command != Command::check)) continue;
        unread.emplace_back(&*input.source, partition);
        if (saved != nullptr) offsets[partition] = saved->offset;
      }
    }
  }
  if (unread.empty()) return evidence;

  const TextRules rules(settings.text);
  kafka::Consumer consumer(MemoryBudget(settings, unread.size()).kafka, admin, kafka::Consumer::Until::present_end);
  std::list<PartitionSample> samples;
  for (const auto& [source, partition] : unread) {
    InputTopic& topic = consumer.topic(partition.first);
    ReadRequest request{.partition = partition.second};
    if (offsets.contains(partition)) request.offset = offsets.at(partition);
    samples.push_back({topic.open(request), RecordDecoder(*source, topic.traits(), rules, 1),
                       PartitionCheck(*evidence, *source, partition.second, topic.traits().partitions)});
  }
  for (const auto deadline = std::chrono::steady_clock::now() + sampling_time;; consumer.wait(Duration(20))) {
    samples.remove_if([](PartitionSample& sample) { return sample.take(); });
    if (samples.empty() || std::chrono::steady_clock::now() > deadline) return evidence;
  }
}

}  // namespace millrace::detail
