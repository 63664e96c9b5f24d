#pragma once

#include <list>
#include <vector>

#include <millrace/connectors/kafka/client/client.hpp>
#include <millrace/connectors/kafka/produce/record_run.hpp>

namespace millrace::detail::kafka {

/// Collects a producer's records in a run for each partition, and hands each run to librdkafka as one batch.
///
/// That is cheaper than handing records over as they come, because librdkafka then copies no value, and finds each
/// batch's records next to each other in memory. It also keeps librdkafka's sending thread from spinning, which it does
/// while a partition has one batch in flight and the next one ready: a run is handed over only after the run before it
/// has been delivered.
class SendBuffer {
 public:
  /// The records of one partition. Those in `sending` have been handed over, and the ones in `filling` come next.
  struct Partition {
    rd_kafka_topic_t* topic = nullptr;
    /// If this is `RD_KAFKA_PARTITION_UA`, each record or librdkafka's partitioner decides.
    std::int32_t number = RD_KAFKA_PARTITION_UA;
    RecordRun filling;
    RecordRun sending;
    std::size_t undelivered = 0;
  };

  /// Gives librdkafka one record, without a copy of its value.
  using Produce = std::function<void(Partition&, const OutRecord&)>;

  /// The limits come from the client's settings. The client must outlive this object.
  SendBuffer(const Client& client, Produce produce);

  /// The partition lives as long as this object.
  [[nodiscard]] Partition& add_partition(rd_kafka_topic_t* topic, std::int32_t number);

  /// It waits for deliveries if the partition's runs or the whole buffer are full.
  void add(Partition& partition, const OutRecord& record);
  /// Hands over the runs of all partitions that have none in flight. Returns whether any runs are left.
  bool send_runs();
  /// Calls `send_runs` if records have been waiting for a while.
  void send_lingering_runs();
  /// Call with the report of each record that `Produce` was given, whether or not it was delivered.
  void on_report(Partition& partition);
  /// Drops the records that have not been handed over.
  void discard();

 private:
  void send(Partition& partition);
  template <class Condition>
  void wait_for_deliveries(const Condition& until);
  void drop(RecordRun& run);

  const Client& client_;
  Produce produce_;
  const std::size_t batch_bytes_;
  const std::size_t batch_records_;
  const std::size_t most_bytes_;
  const std::size_t most_records_;
  BufferPool buffers_{most_bytes_};
  std::list<Partition> partitions_;
  /// The sums over all runs.
  std::size_t bytes_ = 0;
  std::size_t records_ = 0;
  /// When the oldest record that has not been handed over was added, or about then.
  std::optional<Time> waiting_since_;
};

}  // namespace millrace::detail::kafka
