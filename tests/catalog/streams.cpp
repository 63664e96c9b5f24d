// Steps, windows and processors.
#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "catalog/scene.hpp"

namespace {

using mr::detail::millis;
using Context = mr::Context<std::string>;

Number window_start(Number time, Number size) { return time - ((time % size) + size) % size; }

// By key and start.
std::map<std::pair<std::string, Number>, Facts> tumble(const Scene& scene, bool one_key = false) {
  std::map<std::pair<std::string, Number>, Facts> windows;
  for (const Fact& fact : scene.records("a")) {
    const Number start = window_start(fact.time, scene.span);
    if (start + scene.span + scene.other_span > fact.w) windows[{one_key ? "" : fact.key, start}].push_back(fact);
  }
  return windows;
}

mr::Window tumbling_of(const Scene& scene) {
  return mr::tumbling(mr::Duration(scene.span)).allowed_lateness(mr::Duration(scene.other_span));
}

// It depends on the order.
void digest(Number& so_far, Number next) { so_far = (so_far * 31 + next) % 1'000'003; }

Operation steps() {
  return {.name = "branch, merge, rekey and repartition",
          .build =
              [](const Scene& scene, mr::Topology& topology) {
                const auto [even, large, rest] =
                    scene.stream(topology, "a")
                        .branch([](Number n) { return n % 2 == 0; }, [](Number n) { return n > 50; });
                even.map_values([](Number n) { return n + 1000; })
                    .merge(large.flat_map_values([](Number n) { return std::vector{n, -n}; }).repartition("large"),
                           rest.rekey([](Number n) { return std::to_string(n % 3); }), scene.stream(topology, "b"))
                    .to(scene.prefix + "out");
              },
          .model =
              [](const Scene& scene) {
                Lines lines;
                for (const Fact& fact : scene.records("b"))
                  lines.push_back(line(fact.key, text_of(fact.value), fact.time));
                for (const Fact& fact : scene.records("a")) {
                  const Number n = *fact.value;
                  if (n % 2 == 0) lines.push_back(line(fact.key, text_of(n + 1000), fact.time));
                  if (n % 2 == 1) lines.push_back(line(n > 50 ? fact.key : text_of(n % 3), text_of(n), fact.time));
                  if (n % 2 == 1 && n > 50) lines.push_back(line(fact.key, text_of(-n), fact.time));
                }
                return lines;
              }};
}

Operation time_order() {
  return {.name = "in_time_order",
          .build =
              [](const Scene& scene, mr::Topology& topology) {
                scene.stream(topology, "a")
                    .in_time_order("order")
                    .group_by_key()
                    .aggregate("digests", Number{0}, digest)
                    .to(scene.prefix + "out");
              },
          .model =
              [](const Scene& scene) {
                Lines lines;
                Rows digests;
                for (const Fact& fact : scene.records("a")) {
                  digest(digests[fact.key], *fact.value);
                  lines.push_back(line(fact.key, text_of(digests[fact.key]), fact.time));
                }
                return lines;
              }};
}

Operation ordered_windows() {
  return {.name = "windows in time order",
          .build =
              [](const Scene& scene, mr::Topology& topology) {
                scene.stream(topology, "a")
                    .group_by_key()
                    .in_time_order()
                    .window(tumbling_of(scene))
                    .aggregate("digests", Number{0}, digest)
                    .to_stream()
                    .map([](const auto& result) { return result.value; })
                    .to(scene.prefix + "out");
              },
          .model =
              [](const Scene& scene) {
                Lines lines;
                for (const auto& [window, facts] : tumble(scene)) {
                  Number all = 0;
                  for (const Fact& fact : facts) digest(all, *fact.value);
                  lines.push_back(line(window.first, text_of(all), window.second + scene.span - 1));
                }
                return lines;
              }};
}

Operation composed_aggregates() {
  return {.name = "composed aggregates over all keys",
          .build =
              [](const Scene& scene, mr::Topology& topology) {
                namespace agg = mr::agg;
                const auto tens = [](Number n) { return n / 10; };
                scene.stream(topology, "a")
                    .window_all(tumbling_of(scene))
                    .aggregate("all", agg::all(agg::count(), agg::first(), agg::last(), agg::top_k(3, tens),
                                               agg::count_distinct(tens), agg::collect()))
                    .to_stream()
                    .map([](const auto& result) { return fmt::format("{}", result.value); })
                    .to(scene.prefix + "out");
              },
          .model =
              [](const Scene& scene) {
                Lines lines;
                for (auto [window, facts] : tumble(scene, true)) {
                  std::ranges::sort(facts, {},
                                    [](const Fact& fact) { return std::tie(fact.time, fact.partition, fact.offset); });
                  std::vector<Number> values;
                  std::set<Number> tens;
                  for (const Fact& fact : facts) tens.insert(values.emplace_back(*fact.value) / 10);
                  std::vector<Number> top = values;
                  std::ranges::stable_sort(top, std::greater(), [](Number n) { return n / 10; });
                  top.resize(std::min<std::size_t>(3, top.size()));
                  const std::tuple all{values.size(), values.front(), values.back(), top, tens.size(), values};
                  lines.push_back(line("", fmt::format("{}", all), window.second + scene.span - 1));
                }
                return lines;
              }};
}

Operation sliding_windows() {
  return {.name = "sliding windows",
          .build =
              [](const Scene& scene, mr::Topology& topology) {
                scene.stream(topology, "a")
                    .group_by_key()
                    .window(mr::sliding(mr::Duration(scene.span)).allowed_lateness(mr::Duration(scene.other_span)))
                    .sum("sums")
                    .to_stream()
                    .map([](const auto& result) { return both(millis(result.start), result.value); })
                    .to(scene.prefix + "out");
              },
          .model =
              [](const Scene& scene) {
                Facts taken = scene.records("a");
                std::erase_if(taken, [&](const Fact& fact) { return fact.time + scene.other_span < fact.w; });
                std::set<std::pair<std::string, Number>> ends;
                for (const Fact& fact : taken)
                  ends.insert({{fact.key, fact.time}, {fact.key, fact.time + scene.span + 1}});
                Lines lines;
                for (const auto& [key, end] : ends) {
                  Maybe sum;
                  for (const Fact& fact : taken) {
                    if (fact.key == key && fact.time >= end - scene.span && fact.time <= end)
                      sum = sum.value_or(0) + *fact.value;
                  }
                  if (sum) lines.push_back(line(key, both(end - scene.span, sum), end));
                }
                return lines;
              }};
}

Operation chained_windows() {
  return {.name = "windows of windows' results",
          .build =
              [](const Scene& scene, mr::Topology& topology) {
                scene.stream(topology, "a")
                    .group_by_key()
                    .window(tumbling_of(scene))
                    .count("counts")
                    .to_stream()
                    .window_all(mr::tumbling(mr::Duration(3 * scene.span)))
                    .max("most", [](const auto& count) { return count.value; })
                    .to_stream()
                    .map([](const auto& most) { return most.value; })
                    .to(scene.prefix + "out");
              },
          .model =
              [](const Scene& scene) {
                std::map<Number, Number> most;
                for (const auto& [window, facts] : tumble(scene)) {
                  Number& kept = most[window_start(window.second, 3 * scene.span)];
                  kept = std::max<Number>(kept, std::ssize(facts));
                }
                Lines lines;
                for (const auto& [start, count] : most)
                  lines.push_back(line("", text_of(count), start + 3 * scene.span - 1));
                return lines;
              }};
}

// Each record moves its key's deadline. At the deadline, the digest of the key's records comes out.
Operation timers() {
  return {.name = "a processor with timers",
          .build =
              [](const Scene& scene, mr::Topology& topology) {
                const auto processor = scene.stream(topology, "a").processor("deadlines");
                const auto state = processor.store<std::pair<mr::Time, Number>>("state");
                const auto out = processor.output<Number>();
                processor.on_record([=, span = mr::Duration(scene.span)](Context& context, Number value) {
                  if (const auto* old = context[state].get(context.key())) context.cancel_timer(old->first);
                  auto& [deadline, so_far] = context[state].update(context.key());
                  digest(so_far, value);
                  context.set_timer(deadline = context.time() + span);
                });
                processor.on_timer([=](Context& context) {
                  context.send(out, context[state].get(context.key())->second);
                  context[state].erase(context.key());
                });
                out.to(scene.prefix + "out");
              },
          .model =
              [](const Scene& scene) {
                struct Pending {
                  Number deadline, acts, so_far;
                };
                Lines lines;
                std::map<std::string, Pending> pending;
                for (const Fact& fact : scene.records("a")) {
                  if (const auto old = pending.find(fact.key); old != pending.end() && old->second.acts < fact.acts) {
                    lines.push_back(line(fact.key, text_of(old->second.so_far), old->second.deadline));
                    pending.erase(old);
                  }
                  Pending& kept = pending[fact.key];
                  digest(kept.so_far, *fact.value);
                  kept.deadline = fact.time + scene.span;
                  kept.acts = std::max(kept.deadline, fact.acts);
                }
                for (const auto& [key, kept] : pending) lines.push_back(line(key, text_of(kept.so_far), kept.deadline));
                return lines;
              }};
}

// Each record gives the sum of its key's entries that have not expired.
Operation window_store() {
  return {.name = "a processor with a window store",
          .build =
              [](const Scene& scene, mr::Topology& topology) {
                const auto processor = scene.stream(topology, "a").processor("recent");
                const auto sums = processor.window_store<Number>("sums", mr::Duration(scene.span));
                const auto out = processor.output<Number>();
                processor.on_record([=](Context& context, Number value) {
                  context[sums].update(context.key(), context.time()) += value;
                  Number sum = 0;
                  for (const auto& entry : context[sums].fetch(context.key(), context.time() - 1s, context.time() + 1s))
                    sum += entry.value;
                  context.send(out, sum);
                });
                out.to(scene.prefix + "out");
              },
          .model =
              [](const Scene& scene) {
                Lines lines;
                Facts kept;
                for (const Fact& fact : scene.records("a")) {
                  std::erase_if(kept,
                                [&](const Fact& old) { return std::max(old.time + scene.span, old.acts) < fact.acts; });
                  kept.push_back(fact);
                  Number sum = 0;
                  for (const Fact& each : kept) sum += each.key == fact.key ? *each.value : 0;
                  lines.push_back(line(fact.key, text_of(sum), fact.time));
                }
                return lines;
              }};
}

}  // namespace

void add_stream_operations(std::vector<Operation>& all) {
  all.insert(all.end(), {steps(), time_order(), ordered_windows(), composed_aggregates(), sliding_windows(),
                         chained_windows(), timers(), window_store()});
}
