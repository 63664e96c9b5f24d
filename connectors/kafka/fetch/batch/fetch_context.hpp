#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include <millrace/connectors/kafka/client/wakeup.hpp>
#include <millrace/connectors/kafka/fetch/batch/fetch_settings.hpp>
#include <millrace/connectors/kafka/fetch/batch/fetch_state.hpp>
#include <millrace/connectors/kafka/network/alarm.hpp>
#include <millrace/connectors/kafka/network/connection.hpp>

namespace millrace::detail::kafka {

/// What the coroutines of one batch fetcher share. Unless a member says otherwise, only their thread uses it.
struct FetchContext {
  FetchContext(const KafkaSettings& kafka, const Wakeup& readers);

  /// Logs why a connection has failed, if an operator should hear of it, and closes the connection. `failures` counts
  /// the failures in a row. Returns how long to wait before the next attempt.
  Duration close_after_failure(Connection& connection, const std::runtime_error& error, std::uint64_t failures) const;
  [[nodiscard]] bool is_unresponsive(const BrokerAddress& address) const;

  const FetchSettings settings;
  const std::shared_ptr<const BrokerMonitor> monitor;
  /// Wakes the readers' thread.
  const Wakeup& wakeup;
  /// Any thread may use the pool.
  BufferPool buffers;
  ConnectionContext connections;

  /// The partitions that have readers. The one that has waited longest for batches is first.
  std::vector<std::shared_ptr<FetchState>> partitions;
  FetchState::Instant last_opened_at;
  ClusterMetadata cluster;
  /// Asks for new metadata soon.
  std::function<void()> refresh_metadata;
  /// Called after partitions have been added, or have moved to other brokers.
  std::function<void()> on_assignment;
  /// A coroutine sets this before it sleeps for lack of room. The reader that makes room clears it, and wakes them all.
  std::atomic<bool> awaits_demand = false;
};

}  // namespace millrace::detail::kafka
