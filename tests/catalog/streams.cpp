// The catalog's stateless operators, windows and processors.
#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "catalog/scenario.hpp"

namespace {

using mr::detail::millis;
using Context = mr::Context<std::string>;

Number window_start(Number time, Number size) { return time - ((time % size) + size) % size; }

// Groups the records that are not late into tumbling windows. The map's key is the record's key and the window's start.
std::map<std::pair<std::string, Number>, InputRecords> tumble(const Scenario& scenario, bool one_key = false) {
  std::map<std::pair<std::string, Number>, InputRecords> windows;
  for (const InputRecord& record : scenario.records("a")) {
    const Number start = window_start(record.time, scenario.span);
    if (start + scenario.span + scenario.other_span > record.watermark)
      windows[{one_key ? "" : record.key, start}].push_back(record);
  }
  return windows;
}

mr::Window tumbling_of(const Scenario& scenario) {
  return mr::tumbling(mr::Duration(scenario.span)).allowed_lateness(mr::Duration(scenario.other_span));
}

// Folds a value into a digest that depends on the order of the values.
void digest(Number& so_far, Number next) { so_far = (so_far * 31 + next) % 1'000'003; }

Operation steps() {
  return {.name = "branch, merge, rekey and repartition",
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                const auto [even, large, rest] =
                    scenario.stream(topology, "a")
                        .branch([](Number n) { return n % 2 == 0; }, [](Number n) { return n > 50; });
                even.map_values([](Number n) { return n + 1000; })
                    .merge(large.flat_map_values([](Number n) { return std::vector{n, -n}; }).repartition("large"),
                           rest.rekey([](Number n) { return std::to_string(n % 3); }), scenario.stream(topology, "b"))
                    .to(scenario.prefix + "out");
              },
          .model =
              [](const Scenario& scenario) {
                Lines lines;
                for (const InputRecord& record : scenario.records("b"))
                  lines.push_back(line(record.key, text_of(record.value), record.time));
                for (const InputRecord& record : scenario.records("a")) {
                  const Number n = *record.value;
                  if (n % 2 == 0) lines.push_back(line(record.key, text_of(n + 1000), record.time));
                  if (n % 2 == 1) lines.push_back(line(n > 50 ? record.key : text_of(n % 3), text_of(n), record.time));
                  if (n % 2 == 1 && n > 50) lines.push_back(line(record.key, text_of(-n), record.time));
                }
                return lines;
              }};
}

Operation time_order() {
  return {.name = "in_time_order",
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                scenario.stream(topology, "a")
                    .in_time_order("order")
                    .group_by_key()
                    .aggregate("digests", Number{0}, digest)
                    .to(scenario.prefix + "out");
              },
          .model =
              [](const Scenario& scenario) {
                Lines lines;
                Rows digests;
                for (const InputRecord& record : scenario.records("a")) {
                  digest(digests[record.key], *record.value);
                  lines.push_back(line(record.key, text_of(digests[record.key]), record.time));
                }
                return lines;
              }};
}

Operation ordered_windows() {
  return {.name = "windows in time order",
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                scenario.stream(topology, "a")
                    .group_by_key()
                    .in_time_order()
                    .window(tumbling_of(scenario))
                    .aggregate("digests", Number{0}, digest)
                    .to_stream()
                    .map([](const auto& result) { return result.value; })
                    .to(scenario.prefix + "out");
              },
          .model =
              [](const Scenario& scenario) {
                Lines lines;
                for (const auto& [window, inputs] : tumble(scenario)) {
                  Number all = 0;
                  for (const InputRecord& record : inputs) digest(all, *record.value);
                  lines.push_back(line(window.first, text_of(all), window.second + scenario.span - 1));
                }
                return lines;
              }};
}

Operation composed_aggregates() {
  return {.name = "composed aggregates over all keys",
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                namespace agg = mr::agg;
                const auto tens = [](Number n) { return n / 10; };
                scenario.stream(topology, "a")
                    .window_all(tumbling_of(scenario))
                    .aggregate("all", agg::all(agg::count(), agg::first(), agg::last(), agg::top_k(3, tens),
                                               agg::count_distinct(tens), agg::collect()))
                    .to_stream()
                    .map([](const auto& result) { return fmt::format("{}", result.value); })
                    .to(scenario.prefix + "out");
              },
          .model =
              [](const Scenario& scenario) {
                Lines lines;
                for (auto [window, inputs] : tumble(scenario, true)) {
                  std::ranges::sort(inputs, {}, [](const InputRecord& record) {
                    return std::tie(record.time, record.partition, record.offset);
                  });
                  std::vector<Number> values;
                  std::set<Number> tens;
                  for (const InputRecord& record : inputs) tens.insert(values.emplace_back(*record.value) / 10);
                  std::vector<Number> top = values;
                  std::ranges::stable_sort(top, std::greater(), [](Number n) { return n / 10; });
                  top.resize(std::min<std::size_t>(3, top.size()));
                  const std::tuple all{values.size(), values.front(), values.back(), top, tens.size(), values};
                  lines.push_back(line("", fmt::format("{}", all), window.second + scenario.span - 1));
                }
                return lines;
              }};
}

Operation sliding_windows() {
  return {
      .name = "sliding windows",
      .build =
          [](const Scenario& scenario, mr::Topology& topology) {
            scenario.stream(topology, "a")
                .group_by_key()
                .window(mr::sliding(mr::Duration(scenario.span)).allowed_lateness(mr::Duration(scenario.other_span)))
                .sum("sums")
                .to_stream()
                .map([](const auto& result) { return both(millis(result.start), result.value); })
                .to(scenario.prefix + "out");
          },
      .model =
          [](const Scenario& scenario) {
            InputRecords taken = scenario.records("a");
            std::erase_if(
                taken, [&](const InputRecord& record) { return record.time + scenario.other_span < record.watermark; });
            std::set<std::pair<std::string, Number>> ends;
            for (const InputRecord& record : taken)
              ends.insert({{record.key, record.time}, {record.key, record.time + scenario.span + 1}});
            Lines lines;
            for (const auto& [key, end] : ends) {
              Maybe sum;
              for (const InputRecord& record : taken) {
                if (record.key == key && record.time >= end - scenario.span && record.time <= end)
                  sum = sum.value_or(0) + *record.value;
              }
              if (sum) lines.push_back(line(key, both(end - scenario.span, sum), end));
            }
            return lines;
          }};
}

Operation chained_windows() {
  return {.name = "windows of windows' results",
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                scenario.stream(topology, "a")
                    .group_by_key()
                    .window(tumbling_of(scenario))
                    .count("counts")
                    .to_stream()
                    .window_all(mr::tumbling(mr::Duration(3 * scenario.span)))
                    .max("most", [](const auto& count) { return count.value; })
                    .to_stream()
                    .map([](const auto& most) { return most.value; })
                    .to(scenario.prefix + "out");
              },
          .model =
              [](const Scenario& scenario) {
                std::map<Number, Number> most;
                for (const auto& [window, inputs] : tumble(scenario)) {
                  Number& kept = most[window_start(window.second, 3 * scenario.span)];
                  kept = std::max<Number>(kept, std::ssize(inputs));
                }
                Lines lines;
                for (const auto& [start, count] : most)
                  lines.push_back(line("", text_of(count), start + 3 * scenario.span - 1));
                return lines;
              }};
}

// Each record moves its key's deadline. At the deadline, the processor sends the digest of the key's records.
Operation timers() {
  return {.name = "a processor with timers",
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                const auto processor = scenario.stream(topology, "a").processor("deadlines");
                const auto state = processor.store<std::pair<mr::Time, Number>>("state");
                const auto out = processor.output<Number>();
                processor.on_record([=, span = mr::Duration(scenario.span)](Context& context, Number value) {
                  if (const auto* old = context[state].get(context.key())) context.cancel_timer(old->first);
                  auto& [deadline, so_far] = context[state].update(context.key());
                  digest(so_far, value);
                  context.set_timer(deadline = context.time() + span);
                });
                processor.on_timer([=](Context& context) {
                  context.send(out, context[state].get(context.key())->second);
                  context[state].erase(context.key());
                });
                out.to(scenario.prefix + "out");
              },
          .model =
              [](const Scenario& scenario) {
                struct Pending {
                  Number deadline, effective_time, so_far;
                };
                Lines lines;
                std::map<std::string, Pending> pending;
                for (const InputRecord& record : scenario.records("a")) {
                  if (const auto old = pending.find(record.key);
                      old != pending.end() && old->second.effective_time < record.effective_time) {
                    lines.push_back(line(record.key, text_of(old->second.so_far), old->second.deadline));
                    pending.erase(old);
                  }
                  Pending& kept = pending[record.key];
                  digest(kept.so_far, *record.value);
                  kept.deadline = record.time + scenario.span;
                  kept.effective_time = std::max(kept.deadline, record.effective_time);
                }
                for (const auto& [key, kept] : pending) lines.push_back(line(key, text_of(kept.so_far), kept.deadline));
                return lines;
              }};
}

// For each record, the processor sends the sum of the key's entries that have not expired.
Operation window_store() {
  return {.name = "a processor with a window store",
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                const auto processor = scenario.stream(topology, "a").processor("recent");
                const auto sums = processor.window_store<Number>("sums", mr::Duration(scenario.span));
                const auto out = processor.output<Number>();
                processor.on_record([=](Context& context, Number value) {
                  context[sums].update(context.key(), context.time()) += value;
                  Number sum = 0;
                  for (const auto& entry : context[sums].fetch(context.key(), context.time() - 1s, context.time() + 1s))
                    sum += entry.value;
                  context.send(out, sum);
                });
                out.to(scenario.prefix + "out");
              },
          .model =
              [](const Scenario& scenario) {
                Lines lines;
                InputRecords kept;
                for (const InputRecord& record : scenario.records("a")) {
                  std::erase_if(kept, [&](const InputRecord& old) {
                    return std::max(old.time + scenario.span, old.effective_time) < record.effective_time;
                  });
                  kept.push_back(record);
                  Number sum = 0;
                  for (const InputRecord& each : kept) sum += each.key == record.key ? *each.value : 0;
                  lines.push_back(line(record.key, text_of(sum), record.time));
                }
                return lines;
              }};
}

}  // namespace

void add_stream_operations(std::vector<Operation>& all) {
  all.insert(all.end(), {steps(), time_order(), ordered_windows(), composed_aggregates(), sliding_windows(),
                         chained_windows(), timers(), window_store()});
}
