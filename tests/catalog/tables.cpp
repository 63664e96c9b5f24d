// The catalog's tables and their aggregates.
#include "catalog/scenario.hpp"

namespace {

constexpr Operation::Results as_table = Operation::Results::table;

std::string group_of(Number value) { return std::to_string(value % 3); }

Operation table_steps() {
  return {.name = "a table filtered, mapped, stored and limited in rate",
          .results = as_table,
          .reads_stream = false,
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                scenario.table(topology, "a")
                    .filter([](Number n) { return n % 4 != 0; })
                    .map_values([](Number n) { return 2 * n; })
                    .store("doubles")
                    .limit_rate("calm", 1s)
                    .to(scenario.prefix + "out");
              },
          .model =
              [](const Scenario& scenario) {
                Rows rows = scenario.rows("a");
                std::erase_if(rows, [](const auto& row) { return row.second % 4 == 0; });
                for (auto& [key, value] : rows) value *= 2;
                return lines_of(rows);
              }};
}

Operation table_of_stream() {
  return {.name = "to_table",
          .results = as_table,
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                const auto changes = topology.stream<Maybe>(
                    scenario.prefix + "a", {.max_delay = mr::Duration(scenario.max_delay), .idle_timeout = mr::never});
                const auto same = [](const std::string& key, const Maybe&) { return key; };
                (scenario.scattered ? changes.rekey(same) : changes).to_table("latest").to(scenario.prefix + "out");
              },
          .model = [](const Scenario& scenario) { return lines_of(scenario.rows("a")); }};
}

Operation running_sums() {
  return {.name = "an aggregate without a window",
          .results = as_table,
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                scenario.stream(topology, "a").group_by(group_of).sum("sums").to(scenario.prefix + "out");
              },
          .model =
              [](const Scenario& scenario) {
                Rows sums;
                for (const InputRecord& record : scenario.records("a")) sums[group_of(*record.value)] += *record.value;
                return lines_of(sums);
              }};
}

Operation regrouping() {
  return {.name = "a regrouped table",
          .results = as_table,
          .reads_stream = false,
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                scenario.table(topology, "a").group_by(group_of).sum("sums").to(scenario.prefix + "out");
              },
          .model =
              [](const Scenario& scenario) {
                Rows sums;
                for (const auto& [key, value] : scenario.rows("a")) sums[group_of(value)] += value;
                return lines_of(sums);
              }};
}

Operation cogrouping() {
  return {.name = "cogroup",
          .results = as_table,
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                scenario.stream(topology, "a")
                    .group_by_key()
                    .cogroup(scenario.stream(topology, "b").group_by_key())
                    .aggregate(
                        "balances", Number{0},
                        mr::each([](Number& sum, Number n) { sum += n; }, [](Number& sum, Number n) { sum -= 2 * n; }))
                    .to(scenario.prefix + "out");
              },
          .model =
              [](const Scenario& scenario) {
                Rows sums;
                for (const InputRecord& record : scenario.records("a")) sums[record.key] += *record.value;
                for (const InputRecord& record : scenario.records("b")) sums[record.key] -= 2 * *record.value;
                return lines_of(sums);
              }};
}

// Here every change is compared, and not only the last, because a time to live puts the changes in time order.
Operation expiring_counts() {
  return {.name = "an aggregate with a time to live",
          .build =
              [](const Scenario& scenario, mr::Topology& topology) {
                scenario.stream(topology, "a")
                    .group_by_key()
                    .count("counts")
                    .ttl(mr::Duration(scenario.span))
                    .to(scenario.prefix + "out");
              },
          .model =
              [](const Scenario& scenario) {
                Lines lines;
                Rows counts;
                Rows expiries;
                for (const InputRecord& record : scenario.records("a")) {
                  if (expiries.contains(record.key) && expiries[record.key] < record.effective_time) {
                    lines.push_back(line(record.key, "-", expiries[record.key]));
                    counts.erase(record.key);
                  }
                  expiries[record.key] = record.effective_time + scenario.span;
                  lines.push_back(line(record.key, text_of(++counts[record.key]), record.time));
                }
                for (const auto& [key, expiry] : expiries) lines.push_back(line(key, "-", expiry));
                return lines;
              }};
}

}  // namespace

void add_table_operations(std::vector<Operation>& all) {
  all.insert(all.end(),
             {table_steps(), table_of_stream(), running_sums(), regrouping(), cogrouping(), expiring_counts()});
}
