// This file keeps these subjects in the `KeyEvidence`, which checkpoints store:
//
//   "partitioners ruled out by TOPIC": a PartitionerSet.
//   "spellings in TOPIC": bit 0 is for a key that the source's codec writes with the same bytes. Any other key sets one
//   of the other bits, which is chosen by how much longer or shorter its bytes are.
//   "wrappings in TOPIC": the Wrappings of the topic's keys, if the source has no codec for them.
#include <millrace/engine/source/partition_check.hpp>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/engine/source/key_wrapping.hpp>

namespace millrace::detail {
namespace {

// Only the first few keys are compared. A producer encodes all its keys alike, and encoding a key again costs more than
// hashing it.
constexpr int spellings_per_partition = 64;

std::string ruled_out_by(const std::string& topic) { return "partitioners ruled out by " + topic; }
std::string spellings_in(const std::string& topic) { return "spellings in " + topic; }
std::string wrappings_in(const std::string& topic) { return "wrappings in " + topic; }

// A join checks the wrapping of its keys itself. This check also covers merged topics, and lets the `check` command see
// the fault.
void note_key_wrapping(KeyEvidence::Facts& facts, const SourceNode& source, std::string_view key) {
  const Wrappings own = KeyEvidence::bits_of(facts, wrappings_in(source.topic)) | wrapping_of(key);
  for (const std::string& topic : source.copartitioned) {
    if (topic == source.topic) continue;
    const Wrappings theirs = KeyEvidence::bits_of(facts, wrappings_in(topic));
    if (is_wrapped_unlike(own, theirs)) throw SystemFault(explain_wrapping(source.topic, own));
    if (is_wrapped_unlike(theirs, own)) throw SystemFault(explain_wrapping(topic, theirs));
  }
  facts[wrappings_in(source.topic)] = own;
}

}  // namespace

PartitionCheck::PartitionCheck(KeyEvidence& evidence, const SourceNode& source, std::int32_t partition,
                               std::int32_t partitions)
    : evidence_(evidence),
      source_(source),
      partition_(partition),
      partitions_(partitions),
      candidates_(partitioners_left(evidence_.copy(), source)),
      spellings_to_compare_(source.copartitioned.size() > 1 ? spellings_per_partition : 0) {
  if (candidates_ != 0) return;
  throw SystemFault(fmt::format(
      "no one partitioner fits the keys that have been read of {}, so equal keys are in different tasks. {}", topics(),
      remedy()));
}

PartitionerSet partitioners_left(const KeyEvidence::Facts& facts, const SourceNode& source) {
  PartitionerSet left = known_partitioners;
  for (const std::string& topic : source.copartitioned) left &= ~KeyEvidence::bits_of(facts, ruled_out_by(topic));
  return left;
}

void PartitionCheck::rule_out(const RawRecord& raw) {
  const PartitionerSet fitting = partitioners_choosing(*raw.key, partition_, partitions_, known_partitioners);
  evidence_.update([&](KeyEvidence::Facts& facts) {
    const PartitionerSet before = partitioners_left(facts, source_);
    if ((before & fitting) != 0) {
      facts[ruled_out_by(source_.topic)] |= known_partitioners & ~fitting;
      candidates_ = before & fitting;
      return;
    }
    if (raw.key->empty()) {
      throw SystemFault(fmt::format(
          "the key at {} is empty, and librdkafka sends such records to any partition, so they never meet. {}",
          locate(raw), remedy()));
    }
    const std::string others =
        before == known_partitioners || before == 0
            ? ""
            : fmt::format(", while the other keys of {} fit {}", topics(), name_partitioners(before));
    throw SystemFault(fmt::format(
        "the key {} at {} is on a partition that fits {}{}. Equal keys may be in different tasks, where they never "
        "meet. Either the producers use different partitioners, as Java's and librdkafka's defaults are, or the topic "
        "has gained partitions. {}",
        excerpt(*raw.key), locate(raw), name_partitioners(fitting), others, remedy()));
  });
}

void PartitionCheck::compare_spelling(const RawRecord& raw, const void* key) {
  --spellings_to_compare_;
  if (source_.has_default_keys)
    evidence_.update([&](KeyEvidence::Facts& facts) { note_key_wrapping(facts, source_, *raw.key); });
  // Keys with escapes or non-ASCII bytes are not compared, because escaping depends on the key as much as on the
  // producer.
  if (std::ranges::any_of(*raw.key, [](char byte) { return byte == '\\' || (byte & 0x80) != 0; })) return;
  std::string written;
  source_.write_key(key, written);
  const auto excess = static_cast<std::uint32_t>(raw.key->size() - written.size());
  const std::uint32_t spelling = written == *raw.key ? 1 : std::uint32_t{2} << excess % 31;
  evidence_.update([&](KeyEvidence::Facts& facts) {
    const std::uint32_t own = KeyEvidence::bits_of(facts, spellings_in(source_.topic)) | spelling;
    for (const std::string& topic : source_.copartitioned) {
      const std::uint32_t theirs = KeyEvidence::bits_of(facts, spellings_in(topic));
      if (topic == source_.topic || theirs == 0 || (theirs & own) != 0) continue;
      throw SystemFault(fmt::format(
          "the key {} at {} is spelled differently from those of topic '{}', for example with other spaces in its "
          "JSON. Equal keys are then on different partitions, where they never meet. {}",
          excerpt(*raw.key), locate(raw), topic, remedy()));
    }
    facts[spellings_in(source_.topic)] = own;
  });
}

std::string PartitionCheck::locate(const RawRecord& raw) const {
  return to_string(Origin{source_.topic, partition_, raw.offset});
}

std::string PartitionCheck::topics() const {
  return fmt::format("topic{} '{}'", source_.copartitioned.size() > 1 ? "s" : "",
                     fmt::join(source_.copartitioned, "' and '"));
}

std::string PartitionCheck::remedy() const {
  const bool is_lone_table = source_.kind != SourceNode::Kind::stream && source_.copartitioned.size() == 1;
  return fmt::format(
      "To bring equal keys together, {}. If the application has state, then reset it. If the producers do share a "
      "partitioner of their own, name it in each source's .custom_partitioner, or pass --custom-partitioner",
      is_lone_table                      ? "read the topic as a stream and call rekey() and to_table()"
      : source_.copartitioned.size() > 1 ? "call repartition() on one of the inputs"
                                         : "call repartition() on the stream");
}

}  // namespace millrace::detail
