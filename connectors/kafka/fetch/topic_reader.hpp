#pragma once

#include <millrace/connectors/kafka/fetch/consumer.hpp>

namespace millrace::detail::kafka {

/// Returns settings for reading one partition after another quickly. A fetch that waits at the end of one partition
/// holds up the next, so the wait is made short.
[[nodiscard]] KafkaSettings with_short_fetches(KafkaSettings settings);

/// A command such as `dead-letters` needs to read a topic from start to end and, unlike a worker, can afford to wait.
/// This class offers such blocking reads. Its calls throw `Error`.
class TopicReader {
 public:
  /// The admin must outlive this object.
  TopicReader(const KafkaSettings& settings, Admin& admin);

  /// Returns a function that reads each partition up to the high watermark that it had when it was opened. That may
  /// mean waiting for an open transaction to end. The function must not outlive this object.
  [[nodiscard]] ReadWhole whole();

  /// Calls `visit` with the committed record at `offset`, if that record still exists.
  void read_one(const TopicPartition& partition, std::int64_t offset,
                const std::function<void(const RawRecord&)>& visit);

  /// Calls `visit` with the committed records whose offsets are in `[from, to)`.
  void read(const TopicPartition& partition, std::int64_t from, std::int64_t to,
            const std::function<void(const RawRecord&)>& visit);

 private:
  Admin& admin_;
  Consumer consumer_;
};

}  // namespace millrace::detail::kafka
