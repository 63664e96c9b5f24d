#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/harness.hpp"

// A catalog of operators, each with a plain model. All read topics `a` and `b`, whose keys are letters, whose values
// are numbers or null, and whose times are their Kafka timestamps; and all write `out`.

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
  /// Its partition's watermark just before it.
  Number watermark = 0;
  /// When it acts.
  Number effective_time = 0;
};
using InputRecords = std::vector<InputRecord>;
using Rows = std::map<std::string, Number>;

/// One run's settings, and its input so far.
struct Scenario {
  /// For building.
  [[nodiscard]] Numbers stream(mr::Topology& topology, const std::string& topic) const;
  [[nodiscard]] NumberTable table(mr::Topology& topology, const std::string& topic) const;

  /// A stream's records, in time order: nulls are left out.
  [[nodiscard]] InputRecords records(const std::string& topic) const;
  /// A table's changes, in time order.
  [[nodiscard]] InputRecords changes(const std::string& topic) const;
  /// The table at the end.
  [[nodiscard]] Rows rows(const std::string& topic) const;

  Number max_delay = 0;
  /// Two spans of time, for whatever the operator needs.
  Number span = 1;
  Number other_span = 0;
  /// The keys of stream `a` are on any partition, so that it takes a `rekey` and a repartition.
  bool scattered = false;
  InputRecords inputs;
  /// Goes before the names of its topics, on a broker that others use too.
  std::string prefix;
};

struct Operation {
  enum class Results {
    /// Each record counts, as `key=value@time`.
    stream,
    /// Each key's last record counts, as `key=value`.
    table,
  };

  std::string name;
  Results results = Results::stream;
  /// It reads `a` with `Scene::stream`.
  bool reads_stream = true;
  /// All of `b` is there from the start.
  bool loads_b = false;
  std::function<void(const Scenario&, mr::Topology&)> build;
  std::function<Lines(const Scenario&)> model;
};

const std::vector<Operation>& operations();
const Operation& operation_named(std::string_view name);
void add_stream_operations(std::vector<Operation>& all);
void add_table_operations(std::vector<Operation>& all);
void add_join_operations(std::vector<Operation>& all);

std::string text_of(const Maybe& value);
/// `3|-`.
std::string both(const Maybe& left, const Maybe& right);
std::string line(const std::string& key, const std::string& value);
std::string line(const std::string& key, const std::string& value, Number time);
Lines lines_of(const Rows& rows);

/// The key that a value refers to, if any.
std::optional<std::string> reference_in(Number value);
Maybe row_of(const Rows& rows, const std::optional<std::string>& key);
