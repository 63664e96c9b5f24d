#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <boost/hana/define_struct.hpp>

#include <millrace/core/time.hpp>
#include <millrace/engine/metrics/distribution.hpp>

// A worker's status, as plain values. Reports are passed to other threads, and sent as JSON to other workers and to the
// web page.
namespace millrace::detail {

/// One partition that a running task reads.
struct InputReport {
  BOOST_HANA_DEFINE_STRUCT(InputReport, (std::string, topic), (std::int32_t, partition), (std::int64_t, position),
                           (std::optional<std::int64_t>, lag), (std::optional<Time>, watermark),
                           // The remaining members are set only for sources. This one is the highest event time that
                           // has raised the watermark.
                           (std::optional<Time>, newest),
                           // The time since the last record, or since the task started.
                           (std::int64_t, quiet_ms),
                           // The watermark was last raised by idleness, and not by a record.
                           (bool, follows_clock),
                           // Event times are well past their Kafka timestamps, which cap the watermark.
                           (bool, capped),
                           // The input is a table that is being read to its end before other input.
                           (bool, loading));
};

struct TaskReport {
  BOOST_HANA_DEFINE_STRUCT(TaskReport, (std::string, name),
                           // "waiting", "restoring" or "running".
                           (std::string, state),
                           // How many changelog offsets a restore has read, and how many remain.
                           (std::int64_t, restored), (std::int64_t, to_restore),
                           // So many records are waiting for outside calls that the task reads no input.
                           (bool, saturated),
                           // The number of rows that the task has yet to write to read models.
                           (std::int64_t, backlog), (std::vector<InputReport>, inputs));
};

/// How far out of order a source's records arrive. A record's delay is measured from the newest record of its
/// partition.
struct Arrivals {
  BOOST_HANA_DEFINE_STRUCT(Arrivals, (Distribution, delays),
                           // The number of records that were behind the watermark.
                           (std::uint64_t, overdue),
                           // How much more `max_delay` would have let every window take every record.
                           (std::int64_t, shortfall_ms));
};

/// A late record or a bad record.
struct Incident {
  BOOST_HANA_DEFINE_STRUCT(Incident, (Time, seen_at), (std::string, topic), (std::int32_t, partition),
                           (std::int64_t, offset), (std::string, cause),
                           // The first bytes of the key and the value. Both are empty if the raw record was no longer
                           // available.
                           (std::optional<std::string>, key), (std::optional<std::string>, value));
};

/// The latest results that one thread has written to a topic.
struct RecentResults {
  /// A result's event time in milliseconds, its key and its value.
  using Row = std::tuple<std::optional<std::int64_t>, std::string, std::optional<std::string>>;

  BOOST_HANA_DEFINE_STRUCT(RecentResults, (std::string, topic),
                           // A random number that tells this thread's results from those of others.
                           (std::uint32_t, log),
                           // How many results the thread has written. `rows` has the last of them, oldest first.
                           (std::uint64_t, total), (std::vector<Row>, rows));
};

/// Workers of older releases send these in place of `RecentResults`.
struct TrendReport {
  BOOST_HANA_DEFINE_STRUCT(TrendReport, (std::string, topic));
};

template <class T>
using ByName = std::map<std::string, T>;

struct Report {
  /// A report keeps at most this many late records, and this many bad records.
  static constexpr std::size_t most_incidents = 20;

  BOOST_HANA_DEFINE_STRUCT(Report,
                           // The group has assigned each thread its tasks, and all of those are running.
                           (bool, running),
                           // The time since Kafka last answered the process.
                           (std::int64_t, silence_ms),
                           // The counts in `counter_names`, "rebalances", "rollbacks", and the cache's counts.
                           (ByName<std::uint64_t>, counts), (Distribution, commits),
                           // The number of records sent to each input of each node.
                           (std::vector<std::vector<std::uint64_t>>, edges), (std::vector<TaskReport>, tasks),
                           (ByName<Arrivals>, arrivals),
                           // This is always sent empty. Workers of older releases refuse a report without it.
                           (std::vector<TrendReport>, trends), (std::vector<Incident>, late),
                           (std::vector<Incident>, bad),
                           // For each internal topic, how many fewer replicas it has than the input topics. Workers of
                           // older releases do not send this.
                           (std::optional<ByName<std::int32_t>>, missing_replicas),
                           // Nor do they send this.
                           (std::optional<std::vector<RecentResults>>, results));

  /// Adds another thread's report to this one.
  void merge(const Report& other);
};

}  // namespace millrace::detail
