#include "catalog/scenario.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace {

mr::SourceOptions<Number> options_of(const Scenario& scenario) {
  return {.max_delay = mr::Duration(scenario.max_delay), .idle_timeout = mr::never};
}

InputRecords in_time_order(InputRecords inputs) {
  std::ranges::sort(inputs, {}, [](const InputRecord& record) {
    return std::tie(record.effective_time, record.topic, record.partition, record.offset);
  });
  return inputs;
}

}  // namespace

Numbers Scenario::stream(mr::Topology& topology, const std::string& topic) const {
  const Numbers read = topology.stream<Number>(prefix + topic, options_of(*this));
  return scattered && topic == "a" ? read.rekey([](const std::string& key, Number) { return key; }) : read;
}

NumberTable Scenario::table(mr::Topology& topology, const std::string& topic) const {
  return topology.table<Number>(prefix + topic, options_of(*this));
}

InputRecords Scenario::records(const std::string& topic) const {
  InputRecords found = inputs;
  std::erase_if(found, [&](const InputRecord& record) { return record.topic != topic || !record.value; });
  return in_time_order(found);
}

InputRecords Scenario::changes(const std::string& topic) const {
  InputRecords found;
  std::map<std::pair<std::string, std::int32_t>, Number> last;
  for (InputRecord record : inputs) {
    if (record.topic != topic) continue;
    Number& previous = last.try_emplace({record.key, record.partition}, record.effective_time).first->second;
    previous = record.effective_time = std::max(previous, record.effective_time);
    found.push_back(record);
  }
  return in_time_order(found);
}

Rows Scenario::rows(const std::string& topic) const {
  Rows rows;
  for (const InputRecord& change : changes(topic))
    change.value ? void(rows[change.key] = *change.value) : void(rows.erase(change.key));
  return rows;
}

const std::vector<Operation>& operations() {
  static const std::vector<Operation> all = [] {
    std::vector<Operation> made;
    add_stream_operations(made);
    add_collection_operations(made);
    add_table_operations(made);
    add_join_operations(made);
    add_analytics_operations(made);
    add_pattern_operations(made);
    add_sql_operations(made);
    return made;
  }();
  return all;
}

const Operation& operation_named(std::string_view name) {
  return operations().at(std::ranges::find(operations(), name, &Operation::name) - operations().begin());
}

std::string text_of(const Maybe& value) { return value ? std::to_string(*value) : "-"; }
std::string both(const Maybe& left, const Maybe& right) { return text_of(left) + "|" + text_of(right); }
std::string line(const std::string& key, const std::string& value) { return key + "=" + value; }
std::string line(const std::string& key, const std::string& value, Number time) {
  return fmt::format("{}={}@{}", key, value, time);
}

Lines lines_of(const Rows& rows) {
  Lines lines;
  for (const auto& [key, value] : rows) lines.push_back(line(key, text_of(value)));
  return lines;
}

void write_late(const Scenario& scenario, const mr::Stream<std::string, mr::Late<Number>>& late) {
  late.map([](const mr::Late<Number>& record) { return "late:" + text_of(record.value); }).to(scenario.prefix + "out");
}

std::string late_line(const InputRecord& record) {
  return line(record.key, "late:" + text_of(record.value), record.time);
}

InputRecords on_time(const Scenario& scenario, Lines& late) {
  InputRecords records;
  for (const InputRecord& record : scenario.records("a"))
    record.time < record.watermark ? late.push_back(late_line(record)) : records.push_back(record);
  return records;
}

std::optional<std::string> reference_in(Number value) {
  return value % 7 == 6 ? std::nullopt : std::optional(std::string(1, static_cast<char>('a' + value % 7)));
}

Maybe row_of(const Rows& rows, const std::optional<std::string>& key) {
  return key && rows.contains(*key) ? Maybe(rows.at(*key)) : std::nullopt;
}
