#pragma once

#include <mutex>
#include <optional>
#include <string>

#include <millrace/core/log.hpp>

#include "support/cluster.hpp"
#include "support/process.hpp"

/// All that a reader has shown of a partition.
struct Reading {
  /// One line for each record, with its offset, timestamp, key, value, headers and leader epoch.
  Lines records;
  Lines values;
  std::int64_t position = 0;

  /// Reads once, and returns whether that gave any records.
  bool read_from(millrace::detail::Reader& reader, std::size_t most = 100);
};

/// Reads partition 0 with the cluster's settings and this fetcher, until the position reaches the partition's last
/// stable offset. Throws if that takes over a minute.
Reading read_to_stable_end(Cluster& cluster, millrace::detail::FetcherKind fetcher, const std::string& topic,
                           std::optional<std::int64_t> from = std::nullopt, std::size_t most = 100);

/// Reads with both fetchers, and returns what they have read. Throws if they differ in anything.
Reading read_with_both_fetchers(Cluster& cluster, const std::string& topic,
                                std::optional<std::int64_t> from = std::nullopt, std::size_t most = 100);

/// Keeps the process's log, of all levels, for as long as it lives. Make it before any Kafka client.
class CapturedLog {
 public:
  CapturedLog();

  [[nodiscard]] bool has(const std::string& part) const;
  [[nodiscard]] std::string text() const;

 private:
  mutable std::mutex mutex_;
  std::string text_;
  millrace::detail::log::Redirect redirect_;
};
