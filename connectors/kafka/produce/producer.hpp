#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/connectors/kafka/client/client.hpp>
#include <millrace/engine/io/topics.hpp>
#include <millrace/engine/io/transaction.hpp>

namespace millrace::detail::kafka {

/// One librdkafka producer: idempotent, and transactional if it has a transactional id. Failures that a new
/// transaction may not meet again throw `TransactionLost`, a record that is too large throws `Error`, and all others
/// throw `SystemFault`.
class Producer final : private Client::Deliveries {
 public:
  /// A topic's handle, kept because producing by name takes a global lock.
  struct Target {
    std::string name;
    TopicHandle handle;
    /// By partition, where the records lie that have been delivered since the last transaction began.
    std::map<std::int32_t, OffsetRange> written;
  };

  Producer(const KafkaSettings& settings, const std::optional<std::string>& transactional_id,
           Duration transaction_timeout = {});
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;
  ~Producer();

  /// With a transactional id, this comes first. It ends any transaction that an earlier producer with that id has left
  /// open. Returns false if it should be called again, as Kafka has not answered yet.
  [[nodiscard]] bool start();

  [[nodiscard]] Target& target(const std::string& topic);

  /// Begins a transaction if need be.
  void write(Target& target, const OutRecord& record);

  /// Waits until all that was written has been delivered.
  void flush();

  /// From here on, whoever asks for the group's stable offsets waits for this transaction.
  void send_offsets(std::span<const InputOffset> offsets, const rd_kafka_consumer_group_metadata_t& member);
  void commit();

  /// Ends the open transaction, if any. Returns whether its fate is settled, and the producer fit for another.
  bool abort();

  [[nodiscard]] Duration transaction_timeout() const;
  [[nodiscard]] std::size_t largest_record() const;

  /// Whether a request may have gone astray. Without KIP-890, which librdkafka lacks, a stray one could end a later
  /// transaction, so this producer should give way to a new one.
  [[nodiscard]] bool needs_replacing() const { return needs_replacing_; }

 private:
  void delivered(const rd_kafka_message_t& message) noexcept override;
  void begin();
  [[nodiscard]] std::int64_t timestamp_of(const OutRecord& record);
  template <class Call>
  void call_with_retries(const char* what, const Call& call);
  [[noreturn]] void fail(std::string_view what, rd_kafka_resp_err_t code, std::string_view why);

  std::optional<std::string> transactional_id_;
  /// A call that has been given up shares it.
  std::shared_ptr<Client> client_;
  std::map<std::string, Target> targets_;
  /// When it last looked.
  Time clock_was_ = time_before_all;
  bool in_transaction_ = false;
  bool needs_replacing_ = false;
  std::uint32_t writes_ = 0;
  /// The first record that was not delivered.
  rd_kafka_resp_err_t undelivered_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  const Target* undelivered_to_ = nullptr;
};

}  // namespace millrace::detail::kafka
