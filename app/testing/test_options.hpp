#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <millrace/core/error.hpp>
#include <millrace/core/idle_follows.hpp>
#include <millrace/core/time.hpp>

namespace millrace {

using TestHeaders = std::vector<std::pair<std::string, std::optional<std::string>>>;

/// The cluster that a `TestDriver` plays.
struct TestOptions {
  /// Of every topic but those in `topics`.
  std::int32_t partitions = 1;
  /// Topics that exist, with their partitions. A pattern matches only these.
  std::map<std::string, std::int32_t> topics;
  /// With a seed, it chooses which partition is read next, the sizes of batches, and when commits fall.
  std::optional<std::uint64_t> seed;
  /// With a seed: the worker also crashes, with its disk or without, and transactions abort.
  bool crashes = false;
  /// Where the wall clock starts. It moves only with `advance_clock`.
  Time now;
  /// As `--max-delay`, `--idle-timeout` and `--idle-follows`.
  std::optional<Duration> max_delay;
  std::optional<Duration> idle_timeout;
  std::optional<IdleFollows> idle_follows;
  OnBadRecord on_bad_record = OnBadRecord::stop;
  /// As `--time-format`.
  std::string time_format;
};

/// All of a piped record but its key and value.
struct Piped {
  /// Its Kafka timestamp. By default the wall clock; or none, if the source takes the time from the payload.
  std::optional<Time> time;
  /// By default, that of its key. A stream's records without one take turns.
  std::optional<std::int32_t> partition;
  TestHeaders headers;
};

/// A record of an output topic.
template <class V, class K = std::string>
struct TestRecord {
  /// Value-initialized if it is null.
  K key{};
  /// Empty for a tombstone.
  std::optional<V> value;
  /// Its event time.
  std::optional<Time> time;
  std::int32_t partition = 0;
  TestHeaders headers;
};

}  // namespace millrace
