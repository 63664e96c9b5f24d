#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/connectors/kafka/client/client.hpp>
#include <millrace/connectors/kafka/client/timed_caller.hpp>
#include <millrace/connectors/kafka/produce/send_buffer.hpp>
#include <millrace/engine/io/topics.hpp>
#include <millrace/engine/io/transaction.hpp>

namespace millrace::detail::kafka {

/// librdkafka reports a producer's failures in many places, and each kind needs a different recovery. This class wraps
/// one producer, and turns its failures into three exceptions: `TransactionLost` if a new transaction may succeed,
/// `Error` if a record is too large, and `SystemFault` for everything else.
///
/// The producer is idempotent, and also transactional if it is given a transactional id.
class Producer final : private Client::Deliveries {
 public:
  /// A topic to write to. Its handle is kept because producing by topic name takes a global lock.
  struct Target {
    std::string name;
    TopicHandle handle;
    /// For each partition, the offsets of the records that have been delivered since the last transaction began.
    std::map<std::int32_t, OffsetRange> written;
    /// The topic's partitions in the send buffer. If only librdkafka can choose a partition, one stands for them all.
    std::vector<SendBuffer::Partition*> partitions;
    /// Records without a key fill one partition for a while, and then the next. This counts them.
    std::size_t keyless_records = 0;
  };

  Producer(const KafkaSettings& settings, const std::optional<std::string>& transactional_id,
           Duration transaction_timeout = {});
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;
  ~Producer();

  /// A transactional producer must call this first. It ends any transaction that an earlier producer with the same id
  /// has left open. Returns false if Kafka has not answered yet; call it again then.
  [[nodiscard]] bool start();

  /// `partitions` is the topic's number of partitions, or 0 if that is not known. Only the first call for a topic
  /// counts.
  [[nodiscard]] Target& target(const std::string& topic, std::int32_t partitions = 0);

  /// A transactional producer begins a transaction if none is open, and keeps the record in its send buffer.
  void write(Target& target, const OutRecord& record);
  /// Call this often. It sends the records that have been in the send buffer for a while.
  void send_lingering() { send_buffer_.send_lingering_runs(); }

  /// Waits until all that was written has been delivered.
  void flush();

  /// Adds the group's offsets to the transaction. From then on, any request for the group's stable offsets waits for
  /// this transaction to end.
  void send_offsets(std::span<const InputOffset> offsets, const rd_kafka_consumer_group_metadata_t& member);
  void commit();

  /// Aborts the open transaction, if there is one. Returns true if the outcome is certain and the producer can begin
  /// another.
  bool abort();

  [[nodiscard]] Duration transaction_timeout() const;
  [[nodiscard]] std::size_t largest_record() const;

  /// Whether a request may be lost or still on its way. Without KIP-890, which librdkafka lacks, such a request could
  /// end a later transaction, so this producer should be replaced by a new one.
  [[nodiscard]] bool needs_replacing() const { return needs_replacing_; }

 private:
  void delivered(const rd_kafka_message_t& message) noexcept override;
  void begin();
  [[nodiscard]] SendBuffer::Partition& partition_of(Target& target, const OutRecord& record);
  void produce(rd_kafka_topic_t* topic, const OutRecord& record, SendBuffer::Partition* buffered);
  [[nodiscard]] std::int64_t timestamp_of(const OutRecord& record);
  template <class Call>
  void call_with_retries(const char* what, const Call& call);
  [[noreturn]] void fail(std::string_view what, rd_kafka_resp_err_t code, std::string_view why);

  std::optional<std::string> transactional_id_;
  /// Shared, because an abandoned call of `caller_` may still be using the client.
  std::shared_ptr<Client> client_;
  TimedCaller caller_;
  SendBuffer& send_buffer_;
  std::map<std::string, Target> targets_;
  /// The same targets by their handles, as delivery reports name them.
  std::map<const rd_kafka_topic_t*, Target*> targets_by_handle_;
  /// The last reading of the wall clock. The clock is read again only for a record whose time is later.
  Time clock_was_ = time_before_all;
  bool in_transaction_ = false;
  bool needs_replacing_ = false;
  std::uint32_t writes_ = 0;
  /// The error and the topic of the first record that was not delivered.
  rd_kafka_resp_err_t undelivered_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  const Target* undelivered_to_ = nullptr;
};

}  // namespace millrace::detail::kafka
