#pragma once

#include <memory>

#include <millrace/connectors/kafka/client/wakeup.hpp>
#include <millrace/connectors/kafka/fetch/partition_reader.hpp>

namespace millrace::detail::kafka {

/// librdkafka's consumer allocates, counts and queues every record, which costs more than a light job does. This
/// fetcher speaks Kafka's protocol itself, and passes on whole record batches.
///
/// A thread of its own runs a `MetadataFetcher` and one `BrokerFetcher` for each broker. They fill a `FetchQueue` for
/// each partition, which the partition's `BatchReader` empties on the caller's thread.
///
/// `ends` and `wakeup` must outlive the fetcher. Throws `SetupError`.
[[nodiscard]] std::unique_ptr<Fetcher> make_batch_fetcher(const KafkaSettings& settings, EndWatcher& ends,
                                                          const Wakeup& wakeup);

}  // namespace millrace::detail::kafka
