#pragma once

#include <string>

#include <millrace/engine/context/key_evidence.hpp>
#include <millrace/engine/graph/graph.hpp>
#include <millrace/engine/io/partitioner.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail {

/// Checks, as the records of one source partition arrive, that equal keys reach the same task.
///
/// That holds if all the topics of `SourceNode::copartitioned` were written with the same known partitioner, and encode
/// equal keys with the same bytes. The check starts with every known partitioner as a candidate, and rules out each one
/// that would have put a key elsewhere. After the first few records only one candidate is left, so a record costs one
/// hash.
class PartitionCheck {
 public:
  /// Throws `SystemFault` if earlier runs or other workers have already ruled out every partitioner.
  PartitionCheck(KeyEvidence& evidence, const SourceNode& source, std::int32_t partition, std::int32_t partitions);

  /// `key` is the record's decoded key. Throws `SystemFault`, so that the record is neither skipped nor set aside.
  void check(const RawRecord& raw, const void* key) {
    if (!raw.key) return;
    if (partitioners_choosing(*raw.key, partition_, partitions_, candidates_) != candidates_) rule_out(raw);
    if (spellings_to_compare_ > 0) compare_spelling(raw, key);
  }

 private:
  void rule_out(const RawRecord& raw);
  void compare_spelling(const RawRecord& raw, const void* key);
  [[nodiscard]] std::string locate(const RawRecord& raw) const;
  [[nodiscard]] std::string topics() const;
  [[nodiscard]] std::string remedy() const;

  KeyEvidence& evidence_;
  const SourceNode& source_;
  std::int32_t partition_;
  std::int32_t partitions_;
  PartitionerSet candidates_;
  int spellings_to_compare_;
};

/// Returns the known partitioners that fit all keys so far of the topics that are co-partitioned with the source.
[[nodiscard]] PartitionerSet partitioners_left(const KeyEvidence::Facts& facts, const SourceNode& source);

}  // namespace millrace::detail
