#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/millrace.hpp>
#include <millrace/test_driver.hpp>

// Runs a sample of the manual on the records that its page shows. The top of extract.cmake sets out their format.
namespace manual {

using Cells = std::vector<std::string>;

/// The records that a page shows under one line of headings. The first column is the topic and the last is the value.
struct RecordTable {
  Cells columns;
  std::vector<Cells> rows;

  [[nodiscard]] bool is_input() const { return columns.front() == "input topic"; }
  [[nodiscard]] bool has(const std::string& column) const { return std::ranges::count(columns, column) > 0; }
};

inline constexpr std::string_view default_date = "2026-04-10T";

inline Cells split_cells(std::string_view line) {
  Cells cells;
  while (!line.empty()) {
    const std::size_t gap = line.find("  ");
    cells.emplace_back(line.substr(0, gap));
    line.remove_prefix(std::min(line.find_first_not_of(' ', gap), line.size()));
  }
  return cells;
}

inline std::vector<RecordTable> parse_tables(const std::string& text) {
  std::vector<RecordTable> tables;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t indent = line.find_first_not_of(' ');
    if (indent == std::string::npos) continue;
    if (line.starts_with("input topic") || line.starts_with("output topic")) {
      tables.push_back({split_cells(line), {}});
    } else if (indent == 0) {
      tables.back().rows.push_back(split_cells(line));
    } else if (!tables.back().rows.empty()) {
      tables.back().rows.back().back() += line.substr(indent);
    } else {
      throw std::invalid_argument("the first record of a table is indented: " + line);
    }
  }
  return tables;
}

inline millrace::Time parse_time(const std::string& cell) {
  const std::string json = fmt::format("\"{}{}Z\"", cell.find('T') == std::string::npos ? default_date : "", cell);
  millrace::Time time;
  millrace::json<millrace::Time>().read({json}, time);
  return time;
}

/// Returns the shortest text that `parse_time` reads back.
inline std::string format_time(millrace::Time time) {
  std::string text = millrace::to_string(time);
  if (text.starts_with(default_date)) text.erase(0, default_date.size());
  text.resize(text.size() - (text.ends_with(".000Z") ? 5 : 1));
  return text;
}

/// Whether the texts are equal, where each "…" in `shown` stands for any text.
inline bool matches(std::string_view shown, std::string_view actual) {
  constexpr std::string_view ellipsis = "…";
  const std::size_t gap = shown.find(ellipsis);
  if (gap == std::string_view::npos) return shown == actual;
  if (!actual.starts_with(shown.substr(0, gap))) return false;
  for (std::size_t rest = gap; rest <= actual.size(); ++rest) {
    if (matches(shown.substr(gap + ellipsis.size()), actual.substr(rest))) return true;
  }
  return false;
}

/// A row in parentheses moves time on, and is not a record.
inline bool is_record(const Cells& row) { return !row.front().starts_with('('); }

inline void pipe_row(millrace::TestDriver& driver, const Cells& columns, const Cells& row) {
  const std::string& topic = row.front();
  if (topic == "(end of input)") return driver.end_input();
  if (!is_record(row) && topic.ends_with(" later)"))
    return driver.advance_clock(millrace::parse_duration(topic.substr(1, topic.find(' ') - 1)));
  if (row.size() != columns.size())
    throw std::invalid_argument(fmt::format("this row does not fit its headings: {}", fmt::join(row, "  ")));

  std::optional<std::string> key;
  std::optional<std::string> value;
  millrace::Piped rest;
  for (std::size_t index = 1; index < columns.size(); ++index) {
    const std::string& cell = row[index];
    if (columns[index] == "key") {
      if (cell != "null") key = cell;
    } else if (columns[index] == "value") {
      if (cell != "null") value = cell;
    } else if (columns[index] == "time") {
      rest.time = parse_time(cell);
    } else if (columns[index] == "header") {
      const std::size_t equals = cell.find('=');
      if (cell != "-") rest.headers.emplace_back(cell.substr(0, equals), cell.substr(equals + 1));
    } else {
      throw std::invalid_argument("input has no column called " + columns[index]);
    }
  }
  driver.pipe_bytes(topic, key, value, rest);
  driver.advance_clock(millrace::Duration::zero());  // This processes and commits the record.
}

/// Returns the records that have been written since the last call, with these columns, in the order of the topics.
inline std::vector<Cells> read_rows(millrace::TestDriver& driver, const std::set<std::string>& topics,
                                    const Cells& columns) {
  std::vector<Cells> rows;
  for (const std::string& topic : topics) {
    for (const auto& record : driver.read<std::string, std::optional<std::string>>(topic)) {
      const std::map<std::string, std::string> cells{{"output topic", topic},
                                                     {"key", record.key.value_or("null")},
                                                     {"time", record.time ? format_time(*record.time) : "null"},
                                                     {"partition", std::to_string(record.partition)},
                                                     {"value", record.value.value_or("null")}};
      Cells& row = rows.emplace_back();
      for (const std::string& column : columns) row.push_back(cells.at(column));
    }
  }
  return rows;
}

inline millrace::TestOptions options_for(const std::vector<RecordTable>& tables) {
  millrace::TestOptions options{.now = parse_time("09:00:00")};
  for (const RecordTable& table : tables) {
    if (table.has("partition")) options.partitions = 3;
  }
  for (const RecordTable& table : tables) {
    for (const Cells& row : table.rows) {
      // A source with a pattern matches only the topics that are listed in the options.
      if (table.is_input() && is_record(row)) options.topics.emplace(row.front(), options.partitions);
      if (row.front().ends_with(".dlt")) options.on_bad_record = millrace::OnBadRecord::dead_letter;
    }
  }
  return options;
}

/// The topics that the topology names in `to`, and those that the page shows as output.
inline std::set<std::string> output_topics(const millrace::Topology& topology, const std::vector<RecordTable>& tables) {
  std::set<std::string> topics;
  for (const auto& node : topology.graph().nodes) {
    const auto* step = std::get_if<millrace::detail::OperatorNode>(&node.role);
    if (step != nullptr && step->sink && !step->sink->topic.empty()) topics.insert(step->sink->topic);
  }
  for (const RecordTable& table : tables) {
    if (table.is_input()) continue;
    for (const Cells& row : table.rows) topics.insert(row.front());
  }
  return topics;
}

/// Pipes the input in `shown` to the topology. Returns an empty string if the output is as shown, and otherwise what
/// the page should show in place of each wrong table. Throws whatever stops the topology.
inline std::string find_mistake(const millrace::Topology& topology, const std::string& shown) {
  std::vector<RecordTable> tables = parse_tables(shown);
  if (!tables.empty() && tables.back().is_input()) return "The last input is not followed by its output.";
  const std::set<std::string> topics = output_topics(topology, tables);
  millrace::TestDriver driver(topology, options_for(tables));

  const auto same_row = [](const Cells& left, const Cells& right) { return std::ranges::equal(left, right, matches); };
  std::string mistakes;
  for (RecordTable& table : tables) {
    if (table.is_input()) {
      for (const Cells& row : table.rows) pipe_row(driver, table.columns, row);
      continue;
    }
    const std::vector<Cells> actual = read_rows(driver, topics, table.columns);
    std::ranges::stable_sort(table.rows, {}, [](const Cells& row) { return row.front(); });
    if (std::ranges::equal(table.rows, actual, same_row)) continue;
    mistakes += fmt::format("The page should show:\n{}\n", fmt::join(table.columns, "  "));
    for (const Cells& row : actual) mistakes += fmt::format("{}\n", fmt::join(row, "  "));
  }
  driver.end_input();
  return mistakes;
}

/// Fails the current test unless the output is as shown. `where` is the sample's page and line.
inline void check_sample(const millrace::Topology& topology, const std::string& where, const std::string& shown) {
  INFO("The sample is at " << where);
  const std::string mistake = find_mistake(topology, shown);
  INFO(mistake);
  CHECK(mistake.empty());
}

}  // namespace manual
