#pragma once

#include <millrace/connectors/kafka/fetch/librdkafka/message_reader.hpp>

namespace millrace::detail::kafka {

/// Fetches through librdkafka's consumer. That costs more for each record than the batch fetcher does, but it supports
/// every setting, such as Kerberos.
class LibrdkafkaFetcher final : public Fetcher {
 public:
  /// A consumer may not be given other values of these settings, whichever fetcher it has.
  [[nodiscard]] static Properties fixed_properties();

  /// The last three arguments must outlive this object.
  LibrdkafkaFetcher(const KafkaSettings& settings, Admin& admin, EndWatcher& ends, const Wakeup& wakeup);

  [[nodiscard]] std::unique_ptr<Reader> open(const PartitionRange& range) override;
  void note_idle_thread() override { fetch_wait_.note_idle_thread(); }

 private:
  Client client_;
  FetchController controller_;
  FetchWait fetch_wait_{client_};
  MessageReader::Shared shared_;
};

}  // namespace millrace::detail::kafka
