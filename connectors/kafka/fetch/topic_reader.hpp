#pragma once

#include <millrace/connectors/kafka/fetch/consumer.hpp>

namespace millrace::detail::kafka {

/// For reading up to a partition's end, which is reported only after a fetch has waited there in vain.
[[nodiscard]] KafkaSettings with_short_fetches(KafkaSettings settings);

/// Reads topics for a command, which can wait. Throws `Error`.
class TopicReader {
 public:
  /// The admin must outlive it.
  TopicReader(const KafkaSettings& settings, Admin& admin);

  /// Each partition is read past all that was written when it was opened, which may wait for a transaction to end. It
  /// must not outlive this.
  [[nodiscard]] ReadWhole whole();

  /// Shows the committed record at an offset, if it is still there.
  void read_one(const TopicPartition& partition, std::int64_t offset,
                const std::function<void(const RawRecord&)>& visit);

 private:
  void read(const TopicPartition& partition, std::int64_t from, std::int64_t to,
            const std::function<void(const RawRecord&)>& visit);

  Admin& admin_;
  Consumer consumer_;
};

}  // namespace millrace::detail::kafka
