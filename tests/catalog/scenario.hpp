#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/harness.hpp"

// A catalog of operators, each with a simple model of its results. Every operation reads the topics `a` and `b` and
// writes the topic `out`. Keys are letters, values are numbers or null, and a record's time is its Kafka timestamp.

using Number = std::int64_t;
using Maybe = std::optional<Number>;
using Numbers = mr::Stream<std::string, Number>;
using NumberTable = mr::Table<std::string, Number>;

/// A record of the input, as the models see it.
struct InputRecord {
  std::string topic;
  std::int32_t partition = 0;
  std::int64_t offset = 0;
  std::string key;
  Maybe value;
  Number time = 0;
  /// The partition's watermark just before this record.
  Number watermark = 0;
  /// The time at which the record is processed: the later of its own time and its watermark.
  Number effective_time = 0;
};
using InputRecords = std::vector<InputRecord>;
using Rows = std::map<std::string, Number>;

/// One run's settings, and its input so far.
struct Scenario {
  /// These two add a source to the topology.
  [[nodiscard]] Numbers stream(mr::Topology& topology, const std::string& topic) const;
  [[nodiscard]] NumberTable table(mr::Topology& topology, const std::string& topic) const;

  /// Returns a stream's records in order of effective time, without those whose value is null.
  [[nodiscard]] InputRecords records(const std::string& topic) const;
  /// Returns a table's changes in order of effective time.
  [[nodiscard]] InputRecords changes(const std::string& topic) const;
  /// Returns the table's rows at the end of the input.
  [[nodiscard]] Rows rows(const std::string& topic) const;

  Number max_delay = 0;
  /// Two durations in milliseconds, which an operation uses as it needs, such as for a window's size and lateness.
  Number span = 1;
  Number other_span = 0;
  /// If true, a key of stream `a` may be on any partition, so the stream needs a `rekey` and a repartition.
  bool scattered = false;
  InputRecords inputs;
  /// A prefix for the topics' names, for use on a broker that other tests share.
  std::string prefix;
};

struct Operation {
  enum class Results {
    /// Every record is compared, as `key=value@time`.
    stream,
    /// Every record is compared, as `key=value`.
    untimed_stream,
    /// Only each key's last record is compared, as `key=value`.
    table,
  };

  std::string name;
  Results results = Results::stream;
  /// Whether the operation reads `a` as a stream.
  bool reads_stream = true;
  /// Whether all of `b` must be written before the workers start.
  bool loads_b = false;
  std::function<void(const Scenario&, mr::Topology&)> build;
  std::function<Lines(const Scenario&)> model;
  /// The parts of its stores that must be empty once the input has ended. The default has those in which the built-in
  /// operators keep queues, timers, windows and unfinished work.
  std::string transient_parts = "BDLOQSUVcfhmnoqtwxz";
};

const std::vector<Operation>& operations();
const Operation& operation_named(std::string_view name);
void add_stream_operations(std::vector<Operation>& all);
void add_collection_operations(std::vector<Operation>& all);
void add_analytics_operations(std::vector<Operation>& all);
void add_pattern_operations(std::vector<Operation>& all);
void add_sql_operations(std::vector<Operation>& all);
void add_table_operations(std::vector<Operation>& all);
void add_join_operations(std::vector<Operation>& all);

std::string text_of(const Maybe& value);
/// Formats two values like `3|-`, where `-` stands for null.
std::string both(const Maybe& left, const Maybe& right);
std::string line(const std::string& key, const std::string& value);
std::string line(const std::string& key, const std::string& value, Number time);
Lines lines_of(const Rows& rows);

/// Writes late records to the topic `out`, as `late_line` formats them.
void write_late(const Scenario& scenario, const mr::Stream<std::string, mr::Late<Number>>& late);
std::string late_line(const InputRecord& record);
/// Returns the records of stream `a` that are not behind their watermarks, in time order. Adds the others to `late`.
InputRecords on_time(const Scenario& scenario, Lines& late);

/// Returns the foreign key that a value refers to, if any.
std::optional<std::string> reference_in(Number value);
Maybe row_of(const Rows& rows, const std::optional<std::string>& key);
