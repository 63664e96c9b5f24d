#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <boost/hana/define_struct.hpp>

#include <millrace/core/time.hpp>
#include <millrace/engine/metrics/distribution.hpp>

// What a worker is doing, as plain values. They go to other threads, and as JSON to other workers and the page.
namespace millrace::detail {

/// One partition that a running task reads.
struct InputReport {
  BOOST_HANA_DEFINE_STRUCT(InputReport, (std::string, topic), (std::int32_t, partition), (std::int64_t, position),
                           (std::optional<std::int64_t>, lag), (std::optional<Time>, watermark),
                           // The rest is of sources alone. The highest time that has raised the watermark:
                           (std::optional<Time>, newest),
                           // Since its last record, or since the task started.
                           (std::int64_t, quiet_ms),
                           // Idleness has raised the watermark last.
                           (bool, follows_clock),
                           // Event times are well past their Kafka timestamps, which cap the watermark.
                           (bool, capped),
                           // It is a table that is read to its end first.
                           (bool, loading));
};

struct TaskReport {
  BOOST_HANA_DEFINE_STRUCT(TaskReport, (std::string, name),
                           // "waiting", "restoring" or "running".
                           (std::string, state),
                           // Offsets of its changelog that a restore has read, and has still to.
                           (std::int64_t, restored), (std::int64_t, to_restore),
                           // So many records await their calls that it reads no more for now.
                           (bool, saturated),
                           // Rows of its read models that are still to be written.
                           (std::int64_t, backlog), (std::vector<InputReport>, inputs));
};

/// How far behind their partitions' newest records a source's records have come.
struct Arrivals {
  BOOST_HANA_DEFINE_STRUCT(Arrivals, (Distribution, delays),
                           // Those that were behind the watermark.
                           (std::uint64_t, overdue),
                           // How much more `max_delay` would have let every window take every record.
                           (std::int64_t, shortfall_ms));
};

/// A record that was late, or bad.
struct Incident {
  BOOST_HANA_DEFINE_STRUCT(Incident, (Time, seen_at), (std::string, topic), (std::int32_t, partition),
                           (std::int64_t, offset), (std::string, cause),
                           // Their starts. Empty where the record is no longer at hand as it was read.
                           (std::optional<std::string>, key), (std::optional<std::string>, value));
};

/// The results of one stretch of event time.
struct TrendPoint {
  BOOST_HANA_DEFINE_STRUCT(TrendPoint, (Time, time), (std::uint64_t, count),
                           // The last value of each key that is followed.
                           (std::vector<std::optional<std::string>>, values));
};

struct TrendReport {
  BOOST_HANA_DEFINE_STRUCT(TrendReport, (std::string, topic), (std::int64_t, step_ms),
                           (std::vector<std::optional<std::string>>, keys), (std::vector<TrendPoint>, points));
};

template <class T>
using ByName = std::map<std::string, T>;

struct Report {
  /// Of late records, and of bad ones.
  static constexpr std::size_t most_incidents = 20;

  BOOST_HANA_DEFINE_STRUCT(Report,
                           // The group has told each thread its tasks, and all of them run.
                           (bool, running),
                           // Since Kafka last answered the process.
                           (std::int64_t, silence_ms),
                           // By the names in `counter_names`, and then "rebalances", "rollbacks" and the cache's.
                           (ByName<std::uint64_t>, counts), (Distribution, commits),
                           // The records that each input of each node has been sent.
                           (std::vector<std::vector<std::uint64_t>>, edges), (std::vector<TaskReport>, tasks),
                           (ByName<Arrivals>, arrivals), (std::vector<TrendReport>, trends),
                           (std::vector<Incident>, late), (std::vector<Incident>, bad),
                           // How many fewer replicas than the inputs each internal topic has. Older workers do not say.
                           (std::optional<ByName<std::int32_t>>, missing_replicas));

  /// Takes in another thread's.
  void merge(const Report& other);
};

}  // namespace millrace::detail
