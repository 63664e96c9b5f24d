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

/// Describes the cluster that a `TestDriver` simulates, and replaces the flags of a real run.
struct TestOptions {
  /// The number of partitions of every topic that is not listed in `topics`.
  std::int32_t partitions = 1;
  /// Topics that exist from the start, with their numbers of partitions. A topic pattern matches only these.
  std::map<std::string, std::int32_t> topics;
  /// With a seed, the driver chooses at random which partition is read next, how large batches are, and when it
  /// commits.
  std::optional<std::uint64_t> seed;
  /// Together with a seed, makes transactions abort and the worker crash at random. Some crashes also lose the disk.
  bool crashes = false;
  /// The initial time of the wall clock. Only `advance_clock` moves that clock.
  Time now;
  /// These work like `--max-delay`, `--idle-timeout` and `--idle-follows`.
  std::optional<Duration> max_delay;
  std::optional<Duration> idle_timeout;
  std::optional<IdleFollows> idle_follows;
  OnBadRecord on_bad_record = OnBadRecord::stop;
  /// Works like `--time-format`.
  std::string time_format;
};

/// The parts of a piped record other than its key and value.
struct Piped {
  /// The record's Kafka timestamp. The default is the wall clock. If the source takes the time from the payload, the
  /// default is no timestamp.
  std::optional<Time> time;
  /// By default, the key chooses the partition. A stream's records without keys go to each partition in turn.
  std::optional<std::int32_t> partition;
  TestHeaders headers;
};

/// A record of an output topic.
template <class V, class K = std::string>
struct TestRecord {
  /// Value-initialized if the record's key is null.
  K key{};
  /// Empty for a tombstone.
  std::optional<V> value;
  /// The record's event time.
  std::optional<Time> time;
  std::int32_t partition = 0;
  TestHeaders headers;
};

}  // namespace millrace
