#include <set>

#include "catalog/scenario.hpp"

namespace {

using Kind = mr::detail::JoinKind;

std::string named(Kind kind, const std::string& what) {
  return (kind == Kind::inner ? "inner " : kind == Kind::left ? "left " : "outer ") + what + " join";
}

Operation stream_join(Kind kind, bool unlimited = false) {
  return {.name = named(kind, unlimited ? "unlimited stream" : "stream"),
          .build =
              [=](const Scenario& scenario, mr::Topology& topology) {
                const Numbers left = scenario.stream(topology, "a");
                const Numbers right = scenario.stream(topology, "b");
                const mr::Within bounds{unlimited ? mr::unlimited : mr::Duration(scenario.other_span),
                                        mr::Duration(scenario.span)};
                const auto joined = kind == Kind::inner  ? left.join("pairs", right, bounds, both)
                                    : kind == Kind::left ? left.left_join("pairs", right, bounds, both)
                                                         : left.outer_join("pairs", right, bounds, both);
                joined.to(scenario.prefix + "out");
                joined.late_left()
                    .map([](const mr::Late<Number>& late) { return "late " + both(late.value, {}); })
                    .to(scenario.prefix + "out");
                joined.late_right()
                    .map([](const mr::Late<Number>& late) { return "late " + both({}, late.value); })
                    .to(scenario.prefix + "out");
              },
          .model =
              [=](const Scenario& scenario) {
                Lines lines;
                const auto punctual = [&](const std::string& topic) {
                  InputRecords inputs = scenario.records(topic);
                  std::erase_if(inputs, [&](const InputRecord& record) {
                    if (record.time >= record.watermark) return false;
                    lines.push_back(line(record.key,
                                         "late " + (topic == "a" ? both(record.value, {}) : both({}, record.value)),
                                         record.time));
                    return true;
                  });
                  return inputs;
                };
                const InputRecords lefts = punctual("a");
                const InputRecords rights = punctual("b");
                std::set<const InputRecord*> paired;
                for (const InputRecord& left : lefts) {
                  for (const InputRecord& right : rights) {
                    const bool too_early = !unlimited && right.time < left.time - scenario.other_span;
                    if (left.key != right.key || too_early || right.time > left.time + scenario.span) continue;
                    lines.push_back(line(left.key, both(left.value, right.value), std::max(left.time, right.time)));
                    paired.insert({&left, &right});
                  }
                  if (kind != Kind::inner && !paired.contains(&left))
                    lines.push_back(line(left.key, both(left.value, {}), left.time));
                }
                for (const InputRecord& right : rights) {
                  if (kind == Kind::outer && !paired.contains(&right))
                    lines.push_back(line(right.key, both({}, right.value), right.time));
                }
                return lines;
              },
          .transient_parts = unlimited ? "cem" : "Scelmr"};
}

// Both sides are rekeyed by `reference_in`, which gives no key for a seventh of the values.
Operation optional_key_join() {
  return {
      .name = "an outer stream join on keys that may be absent",
      .build =
          [](const Scenario& scenario, mr::Topology& topology) {
            const auto left = scenario.stream(topology, "a").rekey(reference_in);
            const auto right = scenario.stream(topology, "b").rekey(reference_in);
            left.outer_join("pairs", right, mr::within(mr::Duration(scenario.span)), both).to(scenario.prefix + "out");
          },
      .model =
          [](const Scenario& scenario) {
            Lines lines;
            for (const std::string topic : {"a", "b"}) {
              const InputRecords others = scenario.records(topic == "a" ? "b" : "a");
              for (const InputRecord& record : scenario.records(topic)) {
                if (record.time < record.watermark) continue;
                const std::optional<std::string> key = reference_in(*record.value);
                bool paired = false;
                for (const InputRecord& other : others) {
                  const bool near =
                      other.time >= other.watermark && std::abs(other.time - record.time) <= scenario.span;
                  if (!key || key != reference_in(*other.value) || !near) continue;
                  paired = true;
                  if (topic == "a")
                    lines.push_back(line(*key, both(record.value, other.value), std::max(record.time, other.time)));
                }
                const std::string alone = topic == "a" ? both(record.value, {}) : both({}, record.value);
                if (!paired) lines.push_back(line(key.value_or(""), alone, record.time));
              }
            }
            return lines;
          }};
}

// The model of a stream-table join. `row_for` returns the row that a record of the stream should see.
Lines looked_up(const Scenario& scenario, Kind kind, const std::function<Maybe(const InputRecord&)>& row_for) {
  Lines lines;
  for (const InputRecord& record : scenario.records("a")) {
    const Maybe row = row_for(record);
    if (row || kind == Kind::left) lines.push_back(line(record.key, both(record.value, row), record.time));
  }
  return lines;
}

// Returns the table as a record with the effective time `time` sees it. Each row expires after `ttl`.
Rows rows_at(const Scenario& scenario, Number time, Number ttl = 1'000'000'000) {
  Rows rows;
  for (const InputRecord& change : scenario.changes("b")) {
    if (change.effective_time > time) break;
    change.value&& change.effective_time + ttl > time ? void(rows[change.key] = *change.value)
                                                      : void(rows.erase(change.key));
  }
  return rows;
}

template <class Rows>
void look_up(const Scenario& scenario, Kind kind, const Numbers& stream, const Rows& table, auto... key_of) {
  (kind == Kind::inner ? stream.join("joined", table, key_of..., both)
                       : stream.left_join("joined", table, key_of..., both))
      .to(scenario.prefix + "out");
}

Operation stream_table_join(Kind kind) {
  return {.name = named(kind, "stream-table"),
          .build =
              [=](const Scenario& scenario, mr::Topology& topology) {
                look_up(scenario, kind, scenario.stream(topology, "a"), scenario.table(topology, "b"));
              },
          .model =
              [=](const Scenario& scenario) {
                return looked_up(scenario, kind, [&](const InputRecord& record) {
                  return row_of(rows_at(scenario, record.effective_time), record.key);
                });
              }};
}

Operation expiring_table_join() {
  return {.name = "a stream joined with a table whose rows expire",
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                look_up(scenario, Kind::left, scenario.stream(topology, "a"),
                        scenario.table(topology, "b").store("rows").ttl(mr::Duration(scenario.span)));
              },
          .model =
              [](const Scenario& scenario) {
                return looked_up(scenario, Kind::left, [&](const InputRecord& record) {
                  return row_of(rows_at(scenario, record.effective_time, scenario.span), record.key);
                });
              }};
}

// A second aggregate counts the changes of the first. Its table is joined with the stream that feeds both.
Operation aggregate_join() {
  return {.name = "a stream joined with its own aggregate",
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                const Numbers stream = scenario.stream(topology, "a");
                look_up(scenario, Kind::left, stream,
                        stream.group_by(reference_in)
                            .count("references")
                            .to_stream()
                            .filter([](const std::optional<std::string>& key, const Maybe&) { return key.has_value(); })
                            .rekey([](const std::optional<std::string>& key, const Maybe&) { return *key; })
                            .group_by_key()
                            .count("counts"));
              },
          .model =
              [](const Scenario& scenario) {
                return looked_up(scenario, Kind::left, [&](const InputRecord& record) {
                  const Number count = std::ranges::count_if(scenario.records("a"), [&](const InputRecord& other) {
                    return other.effective_time <= record.effective_time && reference_in(*other.value) == record.key;
                  });
                  return count > 0 ? Maybe(count) : std::nullopt;
                });
              }};
}

Operation regrouped_table_join() {
  return {.name = "a stream joined with a regrouped table",
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                const auto group_of = [](Number value) { return reference_in(value).value_or("a"); };
                look_up(scenario, Kind::left, scenario.stream(topology, "a"),
                        scenario.table(topology, "b").group_by(group_of).sum("sums"));
              },
          .model =
              [](const Scenario& scenario) {
                return looked_up(scenario, Kind::left, [&](const InputRecord& record) {
                  Rows sums;
                  for (const auto& [key, value] : rows_at(scenario, record.effective_time))
                    sums[reference_in(value).value_or("a")] += value;
                  return row_of(sums, record.key);
                });
              }};
}

Operation reference_join(Kind kind, bool global) {
  return {.name = named(kind, global ? "global" : "reference"),
          .loads_b = true,
          .build =
              [=](const Scenario& scenario, mr::Topology& topology) {
                const Numbers stream = scenario.stream(topology, "a");
                global ? look_up(scenario, kind, stream, topology.global_table<Number>(scenario.prefix + "b"),
                                 reference_in)
                       : look_up(scenario, kind, stream, topology.reference_table<Number>(scenario.prefix + "b"));
              },
          .model =
              [=](const Scenario& scenario) {
                const Rows rows = scenario.rows("b");
                return looked_up(scenario, kind, [&](const InputRecord& record) {
                  return row_of(rows, global ? reference_in(*record.value) : record.key);
                });
              }};
}

Operation table_join(Kind kind) {
  return {.name = named(kind, "table"),
          .results = Operation::Results::table,
          .reads_stream = false,
          .build =
              [=](const Scenario& scenario, mr::Topology& topology) {
                const NumberTable left = scenario.table(topology, "a");
                const NumberTable right = scenario.table(topology, "b");
                (kind == Kind::inner  ? left.join("joined", right, both)
                 : kind == Kind::left ? left.left_join("joined", right, both)
                                      : left.outer_join("joined", right, both))
                    .to(scenario.prefix + "out");
              },
          .model =
              [=](const Scenario& scenario) {
                const Rows lefts = scenario.rows("a");
                const Rows rights = scenario.rows("b");
                Lines lines;
                for (const auto& [key, left] : lefts) {
                  if (kind != Kind::inner || rights.contains(key))
                    lines.push_back(line(key, both(left, row_of(rights, key))));
                }
                for (const auto& [key, right] : rights) {
                  if (kind == Kind::outer && !lefts.contains(key)) lines.push_back(line(key, both({}, right)));
                }
                return lines;
              }};
}

Operation foreign_key_join(Kind kind, bool with_itself = false) {
  return {.name = named(kind, with_itself ? "self foreign key" : "foreign key"),
          .results = Operation::Results::table,
          .reads_stream = false,
          .build =
              [=](const Scenario& scenario, mr::Topology& topology) {
                const NumberTable left = scenario.table(topology, "a");
                const NumberTable right = with_itself ? left : scenario.table(topology, "b");
                (kind == Kind::inner ? left.join("joined", right, reference_in, both)
                                     : left.left_join("joined", right, reference_in, both))
                    .to(scenario.prefix + "out");
              },
          .model =
              [=](const Scenario& scenario) {
                const Rows rights = scenario.rows(with_itself ? "a" : "b");
                Lines lines;
                for (const auto& [key, left] : scenario.rows("a")) {
                  const Maybe right = row_of(rights, reference_in(left));
                  if (right || kind == Kind::left) lines.push_back(line(key, both(left, right)));
                }
                return lines;
              }};
}

}  // namespace

void add_join_operations(std::vector<Operation>& all) {
  for (const Kind kind : {Kind::inner, Kind::left, Kind::outer})
    all.insert(all.end(), {stream_join(kind), table_join(kind)});
  for (const Kind kind : {Kind::inner, Kind::left}) {
    all.insert(all.end(), {stream_table_join(kind), reference_join(kind, false), reference_join(kind, true),
                           foreign_key_join(kind)});
  }
  all.insert(all.end(), {stream_join(Kind::inner, true), expiring_table_join(), aggregate_join(),
                         regrouped_table_join(), foreign_key_join(Kind::left, true), optional_key_join()});
}
