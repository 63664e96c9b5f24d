#pragma once

#include <atomic>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>

#include <millrace/connectors/kafka/fetch/consumer.hpp>
#include <millrace/engine/io/transaction.hpp>

struct rd_kafka_consumer_group_metadata_s;

namespace millrace::detail::kafka {

class Producer;

struct TransactionSettings {
  std::string id;
  /// `-X transaction.timeout.ms` overrides this.
  Duration timeout;
};

/// Outputs, changelogs and offsets must commit together, and a producer that has failed must be replaced without the
/// engine noticing. This class gives the engine a plan's Kafka topics, and puts all writes to them into one transaction
/// at a time.
///
/// Aborting a transaction and starting a producer can take as long as the cluster is away, so both happen on a
/// background thread.
class Transactions final : public Topics {
 public:
  /// Starts to end any transaction that an earlier producer with this id has left open. All the topics must exist, and
  /// the admin must outlive this object.
  Transactions(KafkaSettings settings, Admin& admin, const Plan& plan, TransactionSettings transactions,
               const std::shared_ptr<Wakeup>& wakeup = std::make_shared<Wakeup>());
  /// Aborts the open transaction, which would otherwise hold up readers of the outputs until it timed out.
  ~Transactions() override;

  InputTopic& input(const std::string& name) override;
  OutputTopic& output(const std::string& name) override;

  /// Sleeps until an input that had no records has some, a signal arrives, or `longest` has passed.
  void wait(Duration longest);

  /// See `Transaction` for these three.
  [[nodiscard]] bool ready();
  void abort();
  [[nodiscard]] OffsetRange written(const std::string& topic, std::int32_t partition);

  /// Blocks until `ready` is true, which suits a command. Throws `NoAnswer` after 30 seconds.
  void wait_until_ready();

  /// The broker accepts the offsets only if `member` belongs to the group's current generation.
  void send_offsets(std::span<const InputOffset> offsets, const rd_kafka_consumer_group_metadata_s& member);
  /// Sends offsets for a caller that is not a member of the group. The broker checks no generation.
  void send_offsets(std::span<const InputOffset> offsets, const std::string& group);
  /// Waits until every record that was written has been delivered.
  void flush();
  void commit();

  /// Whether the background thread is aborting or starting a producer. No wakeup announces its end, so the caller must
  /// poll `ready`.
  [[nodiscard]] bool settling() const { return settling_.valid(); }
  [[nodiscard]] Duration timeout() const { return transactions_.timeout; }

 private:
  class Output;

  void add_output(const std::string& name);
  void fit_producer_to_outputs();
  void settle(bool started);

  KafkaSettings settings_;
  TransactionSettings transactions_;

  Admin& admin_;
  Consumer consumer_;
  /// Repartition topics have a consumer of their own. A fetch lists every partition that its consumer reads, and waits
  /// if none has records, and repartition topics get their records in bursts.
  std::optional<Consumer> repartition_consumer_;
  std::set<std::string> repartitions_;
  std::map<std::string, std::unique_ptr<Output>> outputs_;
  std::unique_ptr<Producer> producer_;
  std::size_t largest_record_ = 0;
  bool replace_producer_ = false;
  std::atomic<bool> closing_ = false;
  /// While this future is valid, only its thread may use the producer.
  std::future<void> settling_;
};

}  // namespace millrace::detail::kafka
