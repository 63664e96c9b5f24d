#pragma once

#include <optional>
#include <vector>

#include <millrace/connectors/kafka/client.hpp>
#include <millrace/connectors/kafka/end_watcher.hpp>
#include <millrace/connectors/kafka/fetch_gate.hpp>
#include <millrace/connectors/kafka/wakeup.hpp>
#include <millrace/engine/log.hpp>

namespace millrace::detail::kafka {

/// Reads one partition through a queue of its own. A full queue holds back that partition's fetches and no other's,
/// without the loss of fetched data that pausing would bring.
class PartitionReader final : public Reader, private HeaderSource, private FetchGate::Fetcher {
 public:
  /// Reads from `start`, and up to `end` if there is one. Rings `wakeup` when records arrive.
  PartitionReader(const Client& client, EndWatcher& ends, FetchGate& gate, TopicPartition partition, std::int64_t start,
                  std::optional<std::int64_t> end, const Wakeup& wakeup);
  ~PartitionReader() override;

  Batch read(std::size_t most) override;
  std::optional<EndProbe> probe_end() override { return ends_.probe(partition_); }
  [[nodiscard]] std::optional<std::int64_t> known_end() override;
  [[nodiscard]] std::string locate(const RawRecord& record) const override;
  [[nodiscard]] std::optional<double> progress() const override;

 private:
  [[nodiscard]] const TopicPartition& partition() const override { return partition_; }
  void start_fetching() override;
  void stop_fetching() noexcept override;

  void release();
  void add_record(const rd_kafka_message_t& message);
  std::span<const Header> headers_of(const void* message) override;
  void handle_error(const rd_kafka_message_t& message);
  [[nodiscard]] Batch::State state() const;
  [[nodiscard]] std::int64_t end_at_last_fetch() const;

  const Client& client_;
  EndWatcher& ends_;
  FetchGate& gate_;
  TopicPartition partition_;
  std::int64_t start_;
  std::optional<std::int64_t> end_;
  std::int64_t position_;
  bool at_eof_ = false;
  TopicHandle topic_;
  Queue queue_;
  std::vector<rd_kafka_message_t*> held_;
  std::vector<RawRecord> records_;
  std::vector<Header> headers_;
  /// The message whose headers those are.
  const void* unpacked_ = nullptr;
};

}  // namespace millrace::detail::kafka
