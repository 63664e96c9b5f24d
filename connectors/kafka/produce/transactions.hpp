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
  /// `-X transaction.timeout.ms` overrides it.
  Duration timeout;
};

/// A plan's topics on a cluster, with one transaction at a time over all that is written to them.
///
/// Whatever may take as long as the cluster is away, which is aborting and starting a producer, happens on a thread of
/// its own.
class Transactions final : public Topics {
 public:
  /// Begins to end what an earlier producer with this id has left open. All the topics must exist, and the admin must
  /// outlive this.
  Transactions(KafkaSettings settings, Admin& admin, const Plan& plan, TransactionSettings transactions,
               const std::shared_ptr<Wakeup>& wakeup = std::make_shared<Wakeup>());
  /// Aborts the open transaction, which would otherwise hold up readers of the outputs until it timed out.
  ~Transactions() override;

  InputTopic& input(const std::string& name) override;
  OutputTopic& output(const std::string& name) override;

  /// Sleeps until an input that had no records has some, a signal comes, or `longest` has passed.
  void wait(Duration longest);

  /// As in `Transaction`.
  [[nodiscard]] bool ready();
  void abort();
  [[nodiscard]] OffsetRange written(const std::string& topic, std::int32_t partition);

  /// For a command, which can wait. Throws `NoAnswer`.
  void wait_until_ready();

  /// The broker takes the offsets only if the member is one of the group's present generation.
  void send_offsets(std::span<const InputOffset> offsets, const rd_kafka_consumer_group_metadata_s& member);
  /// The same unchecked, for one who is no member.
  void send_offsets(std::span<const InputOffset> offsets, const std::string& group);
  /// Waits until all that was written has arrived.
  void flush();
  void commit();

  /// Whether `ready` is about to change, which no wake-up tells.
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
  /// A fetch names every partition that its consumer reads, and waits if none has records. Repartitions get theirs in
  /// bursts, so they have a consumer of their own.
  std::optional<Consumer> repartition_consumer_;
  std::set<std::string> repartitions_;
  std::map<std::string, std::unique_ptr<Output>> outputs_;
  std::unique_ptr<Producer> producer_;
  std::size_t largest_record_ = 0;
  bool replace_producer_ = false;
  std::atomic<bool> closing_ = false;
  /// While it is valid, the producer is its thread's.
  std::future<void> settling_;
};

}  // namespace millrace::detail::kafka
