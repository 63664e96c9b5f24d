#pragma once

#include <functional>
#include <string>
#include <vector>

#include <millrace/engine/transfer/saved_application.hpp>

namespace millrace::detail {

/// Says what decides which task gets the records of an operator.
struct KeyPlacement {
  enum class Kind {
    /// Equal keys may be in any tasks.
    scattered,
    /// A repartition has placed the records by their keys.
    repartitioned,
    /// A repartition has placed the records by something else.
    routed,
    /// The producers of a source have placed the records by their keys.
    produced,
  };

  Kind kind = Kind::scattered;
  /// The inputs of the task that decide. There is at least one, and unless `kind` is `scattered` they all agree.
  std::vector<const PlannedInput*> inputs;
};

[[nodiscard]] KeyPlacement placement_of(const Plan& plan, const OperatorNode& node);

/// Returns the partition that a repartition gives a record. `key` has the ordered bytes of the record's key.
[[nodiscard]] std::int32_t partition_after(const Plan& plan, const PlannedInput& repartition, const Record& record,
                                           std::string_view key, std::int32_t partitions);

/// Returns the candidates that put the key of an unread record where it is. Throws `Error` if there is none, because
/// the record would miss its key's state.
[[nodiscard]] PartitionerSet check_unread_key(const Origin& record, std::string_view key, std::int32_t partitions,
                                              PartitionerSet candidates);

/// Throws `Error` if a partition whose watermark must rise to `raised` has a record in its `unread` part.
void require_nothing_unread(Topics& topics, const std::string& topic, const ReadRequest& unread, Time raised,
                            const std::function<void()>& wait);

/// Works out where the producers of a source put each key, from the keys that the old application read and from the
/// records that it left unread.
class ProducerPartitioner {
 public:
  ProducerPartitioner(const SavedApplication& saved, const SourceNode& source, std::int32_t partitions);

  /// Says why the source's keys cannot be followed to other partitions. It is empty if they can.
  [[nodiscard]] static std::string obstacle(const SourceNode& source);

  /// Takes note of an unread record. Throws `Error` if its key now belongs to another partition.
  void observe(const std::string& topic, std::int32_t partition, const RawRecord& record);

  /// Returns the partition that the key has now. `old_partition` is where it was among `old_partitions`, which is 0 if
  /// that is not known. Throws `Error` if there is no telling.
  [[nodiscard]] std::int32_t partition_of(const Type& type, const void* key, std::int32_t old_partition,
                                          std::int32_t old_partitions);

 private:
  const SourceNode& source_;
  std::int32_t partitions_;
  bool is_stated_;
  PartitionerSet candidates_;
  std::string on_topic_;
};

}  // namespace millrace::detail
