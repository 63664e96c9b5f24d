#include <millrace/engine/transfer/key_placement.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/engine/shuffle/repartition_definition.hpp>
#include <millrace/engine/source/partition_check.hpp>
#include <millrace/engine/transfer/offline_task.hpp>

namespace millrace::detail {
namespace {

using Placed = KeyPlacement::Kind;

KeyPlacement placement_after(const Plan& plan, std::size_t index) {
  const Node& node = plan.graph().nodes[index];
  if (const OperatorNode* op = node.as_operator()) {
    KeyPlacement placement = placement_of(plan, *op);
    if (op->rekeys) placement.kind = Placed::scattered;
    return placement;
  }
  const PlannedInput& input = *std::ranges::find(plan.subtopology_of(index).inputs, index, &PlannedInput::node);
  if (input.source)
    return {input.source->keys == SourceNode::Keys::scattered ? Placed::scattered : Placed::produced, {&input}};
  const bool is_routed = std::get<RepartitionNode>(node.role).use == RepartitionNode::Use::routed;
  return {is_routed ? Placed::routed : Placed::repartitioned, {&input}};
}

}  // namespace

// A routed input follows the other inputs, so it decides only if there is no other.
KeyPlacement placement_of(const Plan& plan, const OperatorNode& node) {
  KeyPlacement all{Placed::routed};
  for (const Edge& edge : plan.graph().nodes[node.index].inputs) {
    const KeyPlacement one = placement_after(plan, edge.from);
    if (all.inputs.empty() || (all.kind == Placed::routed && one.kind != Placed::routed)) {
      all = one;
    } else if (one.kind != Placed::routed) {
      if (one.kind != all.kind) all.kind = Placed::scattered;
      for (const PlannedInput* input : one.inputs) {
        if (std::ranges::count(all.inputs, input) == 0) all.inputs.push_back(input);
      }
    }
  }
  return all;
}

std::int32_t partition_after(const Plan& plan, const PlannedInput& repartition, const Record& record,
                             std::string_view key, std::int32_t partitions) {
  const std::size_t writer = std::get<RepartitionNode>(plan.graph().nodes[repartition.node].role).writer;
  const auto* definition = plan.graph().operator_at({writer}).defined_as<RepartitionDefinition>();
  return definition != nullptr ? choose_partition(definition->repartition, record, key, partitions)
                               : partition_for(key, partitions);
}

PartitionerSet check_unread_key(const Origin& record, std::string_view key, std::int32_t partitions,
                                PartitionerSet candidates) {
  if (key.empty()) return candidates;
  if (const PartitionerSet fitting = partitioners_choosing(key, record.partition, partitions, candidates))
    return fitting;
  throw Error(fmt::format(
      "the unread record at {} has the key {}, which {} does not put there now that the topic has {} partitions. The "
      "record would miss its key's state. The old application must read such records before the topic gains "
      "partitions. If it is too late for that, copy them to their new partitions in order, and set the offset in the "
      "file's source line beyond them",
      to_string(record), excerpt(key), name_partitioners(candidates), partitions));
}

void require_nothing_unread(Topics& topics, const std::string& topic, const ReadRequest& unread, Time raised,
                            const std::function<void()>& wait) {
  read_to_end(topics.input(topic), unread, wait, [&](const RawRecord& record) {
    throw Error(fmt::format(
        "the unread record at {} could become late, because its partition's watermark must rise to {}. Let the old "
        "application read to the end, and keep the producers paused until after the import; or rebuild the state",
        to_string(Origin{topic, unread.partition, record.offset}), to_string(raised)));
  });
}

ProducerPartitioner::ProducerPartitioner(const SavedApplication& saved, const SourceNode& source,
                                         std::int32_t partitions)
    : source_(source),
      partitions_(partitions),
      is_stated_(saved.partitioner.has_value()),
      candidates_(saved.partitioner.value_or(known_partitioners)) {
  for (const auto& [name, tasks] : saved.stages) {
    for (const SavedTask& task : tasks) candidates_ &= partitioners_left(task.checkpoint.key_evidence, source);
  }
}

std::string ProducerPartitioner::obstacle(const SourceNode& source) {
  if (source.keys != SourceNode::Keys::own)
    return fmt::format("its keys are not the Kafka keys by which '{}' is partitioned", source.topic);
  if (source.schemas.key) return fmt::format("the keys of '{}' start with their producers' schema ids", source.topic);
  if (source.trusts_partitions || !source.custom_partitioner.empty())
    return fmt::format("the producers of '{}' have a partitioner of their own", source.topic);
  return {};
}

void ProducerPartitioner::observe(const std::string& topic, std::int32_t partition, const RawRecord& record) {
  candidates_ = check_unread_key({topic, partition, record.offset}, record.key.value_or(""), partitions_, candidates_);
}

std::int32_t ProducerPartitioner::partition_of(const Type& type, const void* key, std::int32_t old_partition,
                                               std::int32_t old_partitions) {
  if (partitions_ == 1) return 0;
  source_.write_key(key, on_topic_.erase());
  if (old_partitions > 1) {
    const PartitionerSet fitting = partitioners_choosing(on_topic_, old_partition, old_partitions, candidates_);
    if (fitting == 0) {
      throw Error(fmt::format("it has the key {} in task {} of {}, where {} would not have put it", excerpt(on_topic_),
                              old_partition, old_partitions, name_partitioners(candidates_)));
    }
    candidates_ = fitting;
  }
  std::optional<std::int32_t> chosen;
  bool agree = candidates_ != 0;
  for (PartitionerSet one = 1; one <= candidates_; one *= 2) {
    if ((candidates_ & one) == 0) continue;
    const std::int32_t partition = partition_with(one, on_topic_, partitions_);
    agree = agree && chosen.value_or(partition) == partition;
    chosen = partition;
  }
  // With one old partition, nothing has shown that the producers spell a composite key as the source's codec does.
  const bool is_plain = type.kind == Kind::string || type.kind == Kind::bytes || type.kind == Kind::integer;
  if (agree && (old_partitions > 1 || is_plain || is_stated_)) return *chosen;
  throw Error(fmt::format(
      R"(the records so far do not show where the producers of '{}' put the key {}. If you know their partitioner, )"
      R"(add "partitioner":"murmur2" (Java), "crc32" (librdkafka) or "fnv1a" (Sarama) to the file's header)",
      source_.topic, excerpt(on_topic_)));
}

}  // namespace millrace::detail
