// The topic APP-reset-notes is compacted, and has one partition. Its only key is "note". The value is the version byte
// 1, and then a `ResetNote` in the stored format (codec/binary/stored.hpp).
#include <millrace/app/correction/reset_note.hpp>

#include <algorithm>

#include <boost/hana/adapt_struct.hpp>

#include <millrace/app/correction/changelog_facts.hpp>
#include <millrace/codec/binary/stored.hpp>
#include <millrace/connectors/kafka/admin/replication.hpp>
#include <millrace/connectors/kafka/produce/publisher.hpp>
#include <millrace/engine/io/clock.hpp>
#include <millrace/state/rocks_backends.hpp>

BOOST_HANA_ADAPT_STRUCT(millrace::detail::ResetNote::Input, topic, partition, reached, skips_start);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::ResetNote, generation, producers, inputs, replaced_input, output_ends,
                        last_version, is_sole_writer, has_orphans);

namespace millrace::detail {
namespace {

constexpr std::uint8_t reset_note_format = 1;

// An earlier reset may not have been caught up with, so its inputs count too. Without any record of how far a
// partition was read, the application may have read all of it.
void note_inputs(ClusterAccess& cluster, const kafka::Checkpoints& checkpoints, const kafka::Offsets& starts,
                 ResetNote& note) {
  const std::vector<ResetNote::Input> earlier = std::exchange(note.inputs, {});
  for (const SourceNode* source : cluster.plan.graph().sources()) {
    const kafka::TopicDescription topic = kafka::require_user_topic(cluster.admin, source->topic, {});
    for (std::int32_t number = 0; number < topic.partitions; ++number) {
      const kafka::TopicPartition partition{source->topic, number};
      std::optional<std::int64_t> reached;
      for (const auto& [changelog, checkpoint] : checkpoints) {
        const InputCheckpoint* input = checkpoint.find(source->topic, number);
        if (input == nullptr) continue;
        reached = input->offset;
        if (!input->topic_id.empty() && input->topic_id != topic.id) note.replaced_input = source->topic;
      }
      for (const ResetNote::Input& input : earlier) {
        if (reached && input.topic == source->topic && input.partition == number)
          reached = std::max(*reached, input.reached);
      }
      const std::int64_t end = cluster.admin.offset(partition, kafka::Admin::End::stable);
      note.inputs.push_back({source->topic, number, std::min(reached.value_or(end), end),
                             source->kind == SourceNode::Kind::stream && starts.at(partition) > 0});
    }
  }
}

}  // namespace

ResetNote ResetNote::in(std::string_view record_value) {
  wire::Reader reader(record_value);
  check_format(reader.byte(), reset_note_format, "the note of the last reset");
  ResetNote note;
  read_stored(type_of<ResetNote>(), reader.rest(), &note);
  return note;
}

std::string ResetNote::record_value() const {
  std::string value(1, reset_note_format);
  append_stored(type_of<ResetNote>(), this, value);
  return value;
}

ResetNote make_reset_note(ClusterAccess& cluster, const kafka::Checkpoints& checkpoints, const kafka::Offsets& starts) {
  RocksBackends temporary(std::nullopt, std::size_t{32} << 20);
  ChangelogFacts facts = read_changelog_facts(cluster, temporary);
  ResetNote note = read_reset_note(cluster).value_or(ResetNote());
  facts.producers.insert(note.producers.begin(), note.producers.end());
  note.producers.assign(facts.producers.begin(), facts.producers.end());
  // Versions are times in microseconds. The clock covers those of corrections, and of a changelog that has been lost.
  note.last_version = std::max({note.last_version, facts.last_version, millis(SystemClock().now()) * 1000});
  note_inputs(cluster, checkpoints, starts, note);
  note.output_ends.clear();
  for (const std::string& topic : cluster.plan.sink_topics()) {
    const std::int32_t partitions = kafka::require_user_topic(cluster.admin, topic, {}).partitions;
    for (std::int32_t number = 0; number < partitions; ++number)
      note.output_ends[topic].push_back(cluster.admin.offset({topic, number}, kafka::Admin::End::high));
  }
  note.is_sole_writer = cluster.settings.sole_writer;
  note.has_orphans = !cluster.settings.keep_orphans;
  return note;
}

std::optional<ResetNote> read_reset_note(ClusterAccess& cluster) {
  std::optional<ResetNote> note;
  cluster.reader.whole()(cluster.plan.reset_notes_topic(), [&](std::int32_t, const RawRecord& record) {
    note = record.value ? std::optional(ResetNote::in(*record.value)) : std::nullopt;
  });
  return note;
}

void write_reset_note(ClusterAccess& cluster, const ResetNote& note) {
  TopicSpec spec{cluster.plan.reset_notes_topic(), 1, cluster.settings.topics.replication,
                 kafka::required_config(true)};
  if (!cluster.admin.describe(spec.name)) {
    kafka::InputReplication(cluster.admin, cluster.plan).apply_to(spec);
    kafka::create_topic(cluster.admin, spec);
  }
  const std::string value = note.record_value();
  kafka::Publisher publisher(cluster.settings.kafka, spec.name, 1);
  publisher.write({.key = "note", .value = value, .partition = 0});
  publisher.flush();
}

}  // namespace millrace::detail
