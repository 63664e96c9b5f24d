// The catalog's operators that keep sets, lists and maps.
#include <algorithm>
#include <deque>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "catalog/scenario.hpp"

namespace {

Number tens_of(Number value) { return value / 10; }

auto all_collections() {
  namespace agg = mr::agg;
  return agg::all(agg::count_distinct(), agg::collect(), agg::top_k(3, tens_of), agg::count_distinct(tens_of));
}

// Returns what `all_collections` gives for these records, as text.
std::string collections_of(InputRecords records) {
  std::ranges::sort(records, {},
                    [](const InputRecord& record) { return std::tie(record.time, record.partition, record.offset); });
  std::vector<Number> values;
  std::set<Number> tens;
  for (const InputRecord& record : records) tens.insert(tens_of(values.emplace_back(*record.value)));
  std::vector<Number> top = values;
  std::ranges::stable_sort(top, std::greater(), tens_of);
  top.resize(std::min<std::size_t>(3, top.size()));
  return fmt::format("{}", std::tuple(std::set(values.begin(), values.end()).size(), values, top, tens.size()));
}

void collect_in(const mr::Window& window, const Scenario& scenario, mr::Topology& topology) {
  scenario.stream(topology, "a")
      .group_by_key()
      .window(window)
      .aggregate("all", all_collections())
      .to_stream()
      .map([](const auto& result) { return fmt::format("{}", result.value); })
      .to(scenario.prefix + "out");
}

// With 26 hops, panes are rolled up.
Number hops_of(const Scenario& scenario) { return scenario.other_span > 9 ? 26 : 1 + scenario.other_span % 3; }

Operation hopping_collections() {
  return {.name = "collections in hopping windows",
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                const mr::Duration hop(scenario.span);
                collect_in(mr::hopping(hop * hops_of(scenario), hop), scenario, topology);
              },
          .model =
              [](const Scenario& scenario) {
                const Number hop = scenario.span;
                std::map<std::pair<std::string, Number>, InputRecords> by_end;
                for (const InputRecord& record : scenario.records("a")) {
                  const Number last_start = record.time - (record.time % hop + hop) % hop;
                  for (Number end = last_start + hop; end <= last_start + hop * hops_of(scenario); end += hop) {
                    if (end > record.watermark) by_end[{record.key, end}].push_back(record);
                  }
                }
                Lines lines;
                for (const auto& [window, records] : by_end)
                  lines.push_back(line(window.first, collections_of(records), window.second - 1));
                return lines;
              }};
}

Operation session_collections() {
  return {.name = "collections in sessions",
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                const mr::Window window = mr::session(mr::Duration(scenario.span));
                collect_in(window.allowed_lateness(mr::Duration(3 * scenario.other_span)), scenario, topology);
              },
          .model =
              [](const Scenario& scenario) {
                InputRecords taken = scenario.records("a");
                std::erase_if(taken, [&](const InputRecord& record) {
                  return record.time + 3 * scenario.other_span < record.watermark;
                });
                std::ranges::sort(taken, {},
                                  [](const InputRecord& record) { return std::tie(record.key, record.time); });
                Lines lines;
                InputRecords session;
                for (auto next = taken.begin(); next != taken.end();) {
                  const InputRecord& last = session.emplace_back(*next++);
                  if (next != taken.end() && next->key == last.key && next->time <= last.time + scenario.span) continue;
                  lines.push_back(line(last.key, collections_of(session), last.time));
                  session.clear();
                }
                return lines;
              }};
}

Operation table_collections() {
  return {.name = "collections in a table with a time to live",
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                scenario.stream(topology, "a")
                    .group_by_key()
                    .aggregate("all", all_collections())
                    .ttl(mr::Duration(scenario.span))
                    .map_values([](const auto& all) { return fmt::format("{}", all); })
                    .to(scenario.prefix + "out");
              },
          .model =
              [](const Scenario& scenario) {
                Lines lines;
                std::map<std::string, InputRecords> rows;
                const auto expiry_of = [&](const InputRecords& row) {
                  return row.back().effective_time + scenario.span;
                };
                for (const InputRecord& record : scenario.records("a")) {
                  InputRecords& row = rows[record.key];
                  if (!row.empty() && expiry_of(row) < record.effective_time)
                    lines.push_back(line(record.key, "-", expiry_of(std::exchange(row, {}))));
                  row.push_back(record);
                  lines.push_back(line(record.key, collections_of(row), record.time));
                }
                for (const auto& [key, row] : rows) lines.push_back(line(key, "-", expiry_of(row)));
                return lines;
              }};
}

// The list has a key's last five values, and the map counts its values by their tens. A multiple of 13 clears both.
Operation list_and_map_stores() {
  return {
      .name = "a processor with a list store and a map store",
      .build =
          [](const Scenario& scenario, mr::Topology& topology) {
            const auto processor = scenario.stream(topology, "a").processor("recent");
            const auto lists = processor.list_store<Number>("lists");
            const auto maps = processor.map_store<Number, Number>("maps");
            const auto out = processor.output<std::string>();
            processor.in_time_order();
            processor.on_record([=](mr::Context<std::string>& context, Number value) {
              const std::string& key = context.key();
              if (value % 13 == 0) {
                context[lists].clear(key);
                context[maps].clear(key);
              }
              context[lists].push_back(key, value);
              if (context[lists].get(key, 0) == nullptr) throw std::runtime_error("the list has lost its first value");
              const Maybe dropped = context[lists].size(key) > 5 ? context[lists].pop_front(key) : std::nullopt;
              ++context[maps].update(key, tens_of(value));
              std::map<Number, Number> counts;
              for (const auto& [tens, count] : context[maps].entries(key)) counts[tens] = count;
              context.send(out, fmt::format("{} {} {}", text_of(dropped), context[lists].values(key), counts));
            });
            out.to(scenario.prefix + "out");
          },
      .model =
          [](const Scenario& scenario) {
            Lines lines;
            std::map<std::string, std::pair<std::deque<Number>, std::map<Number, Number>>> state;
            for (const InputRecord& record : scenario.records("a")) {
              if (*record.value % 13 == 0) state.erase(record.key);
              auto& [list, counts] = state[record.key];
              list.push_back(*record.value);
              const Maybe dropped = list.size() > 5 ? Maybe(list.front()) : std::nullopt;
              if (dropped) list.pop_front();
              ++counts[tens_of(*record.value)];
              lines.push_back(line(record.key, fmt::format("{} {} {}", text_of(dropped), list, counts), record.time));
            }
            return lines;
          }};
}

Operation distinct_records() {
  return {.name = "deduplicate",
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                scenario.stream(topology, "a")
                    .deduplicate("seen", mr::Duration(scenario.span), tens_of, {.in_time_order = true})
                    .to(scenario.prefix + "out");
              },
          .model =
              [](const Scenario& scenario) {
                Lines lines;
                std::map<Number, Number> dropped_until;
                for (const InputRecord& record : scenario.records("a")) {
                  const auto [until, is_new] = dropped_until.try_emplace(tens_of(*record.value));
                  if (!is_new && record.effective_time <= until->second) continue;
                  until->second = record.effective_time + scenario.span;
                  lines.push_back(line(record.key, text_of(record.value), record.time));
                }
                return lines;
              },
          .transient_parts = "QSvx"};
}

}  // namespace

void add_collection_operations(std::vector<Operation>& all) {
  all.insert(all.end(), {hopping_collections(), session_collections(), table_collections(), list_and_map_stores(),
                         distinct_records()});
}
