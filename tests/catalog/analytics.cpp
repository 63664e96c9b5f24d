// The catalog's rankings, aggregates over each record's past, statistics, cumulating windows and tables of early
// results.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "catalog/scenario.hpp"

namespace {

namespace agg = mr::agg;
using mr::Duration;
using mr::detail::millis;
using Values = std::vector<Number>;
using Bounds = std::pair<Number, Number>;
using Ranking = std::vector<mr::Ranked<std::string, Number>>;

enum class Shape { tumbling, hopping, cumulating };

Number tens(Number value) { return value / 10; }
bool is_large(Number value) { return value >= 80; }
Number sum_of(const Values& values) { return std::accumulate(values.begin(), values.end(), Number{0}); }
Number distinct_tens(const Values& values) {
  std::set<Number> seen;
  for (const Number value : values) seen.insert(tens(value));
  return std::ssize(seen);
}

// Windows are this many spans long, unless they tumble.
Number spans_of(const Scenario& scenario, Shape shape) {
  return shape == Shape::tumbling ? 1 : 2 + scenario.other_span % 3;
}
Number lateness_of(const Scenario& scenario) { return scenario.other_span % 2 * 5; }

// Writes the late records, and returns the windows.
auto windows_of(const Scenario& scenario, mr::Topology& topology, Shape shape) {
  const Duration span(scenario.span);
  const Duration size = spans_of(scenario, shape) * span;
  const mr::Window window = shape == Shape::cumulating ? mr::cumulating(size, span) : mr::hopping(size, span);
  auto windows =
      scenario.stream(topology, "a").group_by_key().window(window.allowed_lateness(Duration(lateness_of(scenario))));
  write_late(scenario, windows.late());
  return windows;
}

// Returns each window's values by key, and adds the late records to `lines`.
std::map<Bounds, std::map<std::string, Values>> windowed(const Scenario& scenario, Shape shape, Lines& lines) {
  const auto round_down = [](Number time, Number unit) { return time - ((time % unit) + unit) % unit; };
  const Number size = spans_of(scenario, shape) * scenario.span;
  std::map<Bounds, std::map<std::string, Values>> windows;
  InputRecords records = scenario.records("a");
  std::ranges::sort(records, {},
                    [](const InputRecord& record) { return std::tie(record.time, record.partition, record.offset); });
  for (const InputRecord& record : records) {
    bool is_taken = false;
    for (Number end = round_down(record.time, scenario.span) + scenario.span;; end += scenario.span) {
      const Number start = shape == Shape::cumulating ? round_down(end - 1, size) : end - size;
      if (start > record.time) break;
      if (end + lateness_of(scenario) <= record.watermark) continue;
      windows[{start, end}][record.key].push_back(*record.value);
      is_taken = true;
    }
    if (!is_taken) lines.push_back(late_line(record));
  }
  return windows;
}

// Writes each window's result as `START:END:TEXT`.
template <class Results, class Text>
void write_windows(const Scenario& scenario, const Results& results, Text text_of_value) {
  results.to_stream()
      .map([=](const auto& result) {
        return fmt::format("{}:{}:{}", millis(result.start), millis(result.end), text_of_value(result.value));
      })
      .to(scenario.prefix + "out");
}

std::string window_line(const std::string& key, Bounds bounds, const std::string& text) {
  return line(key, fmt::format("{}:{}:{}", bounds.first, bounds.second, text), bounds.second - 1);
}

std::string text_of_ranking(const Ranking& ranking) {
  Lines entries;
  for (const auto& [key, value] : ranking) entries.push_back(fmt::format("{}/{}", key, value));
  return fmt::format("{}", fmt::join(entries, ","));
}

// Returns the first two entries by their tens, and then by their keys.
std::string best_two(const Rows& rows, bool highest) {
  Ranking ranking;
  for (const auto& [key, value] : rows) ranking.push_back({key, value});
  std::ranges::stable_sort(ranking, {},
                           [=](const auto& entry) { return highest ? -tens(entry.value) : tens(entry.value); });
  ranking.resize(std::min<std::size_t>(ranking.size(), 2));
  return text_of_ranking(ranking);
}

std::string group_of(const std::string& key) { return key < "c" ? "low" : "high"; }

// The top keys overall, or else the bottom keys of each group.
Operation window_ranking(const std::string& name, Shape shape, bool overall) {
  return {.name = name,
          .build =
              [=](const Scenario& scenario, mr::Topology& topology) {
                const auto sums = windows_of(scenario, topology, shape).sum("sums");
                const auto score = [](const auto& result) { return tens(result.value); };
                const auto group = [](const auto& result) { return group_of(result.key); };
                overall ? write_windows(scenario, sums.top("ranks", 2, score), text_of_ranking)
                        : write_windows(scenario, sums.group_by(group).bottom("ranks", 2, score), text_of_ranking);
              },
          .model =
              [=](const Scenario& scenario) {
                Lines lines;
                for (const auto& [bounds, keys] : windowed(scenario, shape, lines)) {
                  std::map<std::string, Rows> groups;
                  for (const auto& [key, values] : keys) groups[overall ? "" : group_of(key)][key] = sum_of(values);
                  for (const auto& [group, sums] : groups)
                    lines.push_back(window_line(group, bounds, best_two(sums, overall)));
                }
                return lines;
              }};
}

// An operation that computes `aggregate` in each window. `model` gets the window's values in time order.
template <class Aggregate, class Text>
Operation in_windows(const std::string& name, Shape shape, Aggregate aggregate, Text text,
                     std::string (*model)(const Values&)) {
  return {.name = name,
          .build =
              [=](const Scenario& scenario, mr::Topology& topology) {
                write_windows(scenario, windows_of(scenario, topology, shape).aggregate("totals", aggregate), text);
              },
          .model =
              [=](const Scenario& scenario) {
                Lines lines;
                for (const auto& [bounds, keys] : windowed(scenario, shape, lines)) {
                  for (const auto& [key, values] : keys) lines.push_back(window_line(key, bounds, model(values)));
                }
                return lines;
              }};
}

const auto joined = [](const auto& tuple) { return fmt::format("{}", fmt::join(tuple, ":")); };

auto usual_aggregates() { return agg::all(agg::count(), agg::sum(), agg::min(), agg::count_distinct(tens)); }
std::string usual_model(const Values& values) {
  return joined(std::tuple(values.size(), sum_of(values), std::ranges::min(values), distinct_tens(values)));
}

// Rounds to thousandths. The odd offset keeps the variances of whole numbers away from the edge.
std::string rounded(std::optional<double> value) {
  return text_of(value ? Maybe(std::llround(*value * 1000 + 0.123456)) : std::nullopt);
}

Operation statistics() {
  const auto text = [](const auto& all) {
    const auto& [variance, deviation, large, least_large] = all;
    return joined(std::tuple(rounded(variance), rounded(deviation), large, text_of(least_large)));
  };
  const auto model = [](const Values& values) {
    const auto count = static_cast<double>(values.size());
    double squares = 0;
    for (const Number value : values)
      squares += std::pow(static_cast<double>(value) - static_cast<double>(sum_of(values)) / count, 2);
    Values large = values;
    std::erase_if(large, std::not_fn(is_large));
    return joined(std::tuple(rounded(count > 1 ? std::optional(squares / (count - 1)) : std::nullopt),
                             rounded(std::sqrt(squares / count)), large.size(),
                             text_of(large.empty() ? Maybe() : std::ranges::min(large))));
  };
  return in_windows(
      "variance and conditions", Shape::hopping,
      agg::all(agg::variance(), agg::stddev_pop(), agg::count().where(is_large), agg::min().where(is_large)), text,
      model);
}

// The sketches are exact for so few and such small numbers.
Operation sketches() {
  const auto model = [](const Values& values) {
    Values ascending = values;
    std::ranges::sort(ascending);
    return joined(std::tuple(ascending[(3 * values.size() + 3) / 4 - 1], distinct_tens(values), values));
  };
  return in_windows("sketches and lists in cumulating windows", Shape::cumulating,
                    agg::all(agg::quantile(0.75), agg::approx_count_distinct(tens), agg::collect()), joined, model);
}

struct Past {
  /// If a record's frame holds its peers, `most_records` is 0.
  Number most_records = 0;
  std::optional<Number> range;
};

// Returns a line for each record. `text` gets the values in its frame.
Lines over_model(const Scenario& scenario, Past past, const std::function<std::string(const Values&)>& text) {
  Lines lines;
  const InputRecords records = on_time(scenario, lines);
  for (const InputRecord& record : records) {
    Values frame;
    for (const InputRecord& other : records) {
      const bool is_later = past.most_records == 0 ? other.time > record.time : &other > &record;
      if (other.key == record.key && !is_later && (!past.range || other.time >= record.time - *past.range))
        frame.push_back(*other.value);
    }
    if (past.most_records > 0 && std::ssize(frame) > past.most_records)
      frame.erase(frame.begin(), frame.end() - past.most_records);
    lines.push_back(line(record.key, fmt::format("{}:{}", *record.value, text(frame)), record.time));
  }
  return lines;
}

template <class Results, class Text>
void write_over(const Scenario& scenario, const Results& results, Text text) {
  results.map([=](const auto& result) { return fmt::format("{}:{}", result.record, text(result.value)); })
      .to(scenario.prefix + "out");
  write_late(scenario, results.late());
}

Operation over(const std::string& name, Past (*past_of)(const Scenario&)) {
  return {.name = name,
          .build =
              [=](const Scenario& scenario, mr::Topology& topology) {
                const Past past = past_of(scenario);
                const mr::OverFrame frame =
                    past.most_records == 0 ? mr::whole_history() : mr::last_records(past.most_records);
                const auto records = scenario.stream(topology, "a")
                                         .group_by_key()
                                         .over(past.range ? frame.within(Duration(*past.range)) : frame);
                write_over(scenario, records.aggregate("past", usual_aggregates()), joined);
              },
          .model = [=](const Scenario& scenario) { return over_model(scenario, past_of(scenario), usual_model); },
          .transient_parts = past_of({}).range ? "Qdntv" : "Qt"};
}

Operation lag() {
  const auto distance = [](const Scenario& scenario) { return static_cast<int>(1 + scenario.other_span % 3); };
  return {.name = "lag",
          .build =
              [=](const Scenario& scenario, mr::Topology& topology) {
                write_over(scenario, scenario.stream(topology, "a").group_by_key().lag("lag", tens, distance(scenario)),
                           text_of);
              },
          .model =
              [=](const Scenario& scenario) {
                return over_model(scenario, {distance(scenario) + 1}, [&](const Values& frame) {
                  return text_of(std::ssize(frame) > distance(scenario) ? Maybe(tens(frame.front())) : std::nullopt);
                });
              },
          .transient_parts = "Qt"};
}

Operation first_and_last() {
  return {.name = "first and last of each key",
          .results = Operation::Results::table,
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                const auto keys = scenario.stream(topology, "a").group_by_key();
                keys.first("first")
                    .join("both", keys.last("last"),
                          [](Number first, Number last) { return joined(std::tuple(first, last)); })
                    .to(scenario.prefix + "out");
              },
          .model =
              [](const Scenario& scenario) {
                std::map<std::string, std::map<std::tuple<Number, std::int32_t, Number>, Number>> keys;
                for (const InputRecord& record : scenario.records("a"))
                  keys[record.key][{record.time, record.partition, record.offset}] = *record.value;
                Lines lines;
                for (const auto& [key, values] : keys)
                  lines.push_back(line(key, joined(std::tuple(values.begin()->second, values.rbegin()->second))));
                return lines;
              }};
}

Operation table_ranking() {
  return {.name = "top rows of a table",
          .results = Operation::Results::table,
          .reads_stream = false,
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                const NumberTable rows = scenario.table(topology, "a");
                rows.top("top", 2, tens).map_values(text_of_ranking).to(scenario.prefix + "out");
                rows.group_by([](Number value) { return text_of(value % 2); })
                    .bottom("bottom", 2, tens)
                    .map_values(text_of_ranking)
                    .to(scenario.prefix + "out");
              },
          .model =
              [](const Scenario& scenario) {
                std::map<std::string, Rows> groups;
                for (const auto& [key, value] : scenario.rows("a"))
                  groups["all"][key] = groups[text_of(value % 2)][key] = value;
                Lines lines;
                for (const auto& [group, rows] : groups) lines.push_back(line(group, best_two(rows, group == "all")));
                return lines;
              }};
}

// Sessions are retracted as they grow, so the ranking sees updates and deletes.
Operation ranked_early_results() {
  return {.name = "a ranking of early results",
          .results = Operation::Results::table,
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                const auto sessions =
                    scenario.stream(topology, "a").group_by_key().window(mr::session(Duration(scenario.other_span)));
                const auto text = [](const auto& ranking) {
                  Values sums;
                  for (const auto& entry : ranking) sums.push_back(entry.value.value);
                  return joined(sums);
                };
                sessions.emit_updates()
                    .sum("sums")
                    .to_table()
                    .filter([](const mr::WindowValue<Number>& sum) { return sum.value % 2 == 0; })
                    .top("top", 3, &mr::WindowValue<Number>::value)
                    .map_values(text)
                    .to(scenario.prefix + "out");
              },
          .model =
              [](const Scenario& scenario) {
                Lines late;
                Values sums;
                std::map<std::string, std::pair<std::size_t, Number>> open;
                for (const InputRecord& record : on_time(scenario, late)) {
                  if (!open.contains(record.key) || record.time - open[record.key].second > scenario.other_span) {
                    open[record.key].first = sums.size();
                    sums.push_back(0);
                  }
                  open[record.key].second = record.time;
                  sums[open[record.key].first] += *record.value;
                }
                std::erase_if(sums, [](Number sum) { return sum % 2 != 0; });
                std::ranges::sort(sums, std::greater());
                sums.resize(std::min<std::size_t>(sums.size(), 3));
                return sums.empty() ? Lines() : Lines{line("all", joined(sums))};
              }};
}

Operation expiring_early_results() {
  return {.name = "early results that expire",
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                windows_of(scenario, topology, Shape::tumbling)
                    .emit_updates()
                    .sum("sums")
                    .to_table(Duration(scenario.other_span + 1))
                    .to_stream()
                    .filter([](const auto& row) { return !row || row->final; })
                    .map([](const mr::WindowKey<std::string>& window, const auto& row) {
                      return mr::KeyValue{window.key, text_of(row ? Maybe(row->value) : std::nullopt)};
                    })
                    .to(scenario.prefix + "out");
              },
          .model =
              [](const Scenario& scenario) {
                Lines lines;
                for (const auto& [bounds, keys] : windowed(scenario, Shape::tumbling, lines)) {
                  for (const auto& [key, values] : keys) {
                    lines.push_back(line(key, text_of(sum_of(values)), bounds.second - 1));
                    lines.push_back(line(key, "-", bounds.second + scenario.other_span));
                  }
                }
                return lines;
              },
          .transient_parts = "vwx"};
}

}  // namespace

void add_analytics_operations(std::vector<Operation>& all) {
  const auto ends = [](const Values& values) { return joined(std::tuple(values.front(), values.back())); };
  all.insert(
      all.end(),
      {window_ranking("top keys of hopping windows", Shape::hopping, true),
       window_ranking("bottom keys of each group in cumulating windows", Shape::cumulating, false),
       in_windows("cumulating windows", Shape::cumulating, usual_aggregates(), joined, usual_model),
       in_windows("first and last of each window", Shape::tumbling, agg::all(agg::first(), agg::last()), joined, ends),
       statistics(), sketches(), over("over a range", [](const Scenario& scenario) { return Past{0, scenario.span}; }),
       over("over the whole history", [](const Scenario&) { return Past{}; }),
       over("over the last records", [](const Scenario& scenario) { return Past{1 + 3 * scenario.other_span}; }),
       over("over the last records within a range",
            [](const Scenario& scenario) { return Past{1 + 3 * scenario.other_span, scenario.span}; }),
       lag(), first_and_last(), table_ranking(), ranked_early_results(), expiring_early_results()});
}
