// Tables and their aggregates.
#include "catalog/scene.hpp"

namespace {

constexpr Operation::Results as_table = Operation::Results::table;

std::string group_of(Number value) { return std::to_string(value % 3); }

Operation table_steps() {
  return {.name = "a table filtered, mapped, stored and limited in rate",
          .results = as_table,
          .reads_stream = false,
          .build =
              [](const Scene& scene, mr::Topology& topology) {
                scene.table(topology, "a")
                    .filter([](Number n) { return n % 4 != 0; })
                    .map_values([](Number n) { return 2 * n; })
                    .store("doubles")
                    .limit_rate("calm", 1s)
                    .to(scene.prefix + "out");
              },
          .model =
              [](const Scene& scene) {
                Rows rows = scene.rows("a");
                std::erase_if(rows, [](const auto& row) { return row.second % 4 == 0; });
                for (auto& [key, value] : rows) value *= 2;
                return lines_of(rows);
              }};
}

Operation table_of_stream() {
  return {.name = "to_table",
          .results = as_table,
          .build =
              [](const Scene& scene, mr::Topology& topology) {
                const auto changes = topology.stream<Maybe>(
                    scene.prefix + "a", {.max_delay = mr::Duration(scene.max_delay), .idle_timeout = mr::never});
                const auto same = [](const std::string& key, const Maybe&) { return key; };
                (scene.scattered ? changes.rekey(same) : changes).to_table("latest").to(scene.prefix + "out");
              },
          .model = [](const Scene& scene) { return lines_of(scene.rows("a")); }};
}

Operation running_sums() {
  return {.name = "an aggregate without a window",
          .results = as_table,
          .build =
              [](const Scene& scene, mr::Topology& topology) {
                scene.stream(topology, "a").group_by(group_of).sum("sums").to(scene.prefix + "out");
              },
          .model =
              [](const Scene& scene) {
                Rows sums;
                for (const Fact& fact : scene.records("a")) sums[group_of(*fact.value)] += *fact.value;
                return lines_of(sums);
              }};
}

Operation regrouping() {
  return {.name = "a regrouped table",
          .results = as_table,
          .reads_stream = false,
          .build =
              [](const Scene& scene, mr::Topology& topology) {
                scene.table(topology, "a").group_by(group_of).sum("sums").to(scene.prefix + "out");
              },
          .model =
              [](const Scene& scene) {
                Rows sums;
                for (const auto& [key, value] : scene.rows("a")) sums[group_of(value)] += value;
                return lines_of(sums);
              }};
}

Operation cogrouping() {
  return {.name = "cogroup",
          .results = as_table,
          .build =
              [](const Scene& scene, mr::Topology& topology) {
                scene.stream(topology, "a")
                    .group_by_key()
                    .cogroup(scene.stream(topology, "b").group_by_key())
                    .aggregate(
                        "balances", Number{0},
                        mr::each([](Number& sum, Number n) { sum += n; }, [](Number& sum, Number n) { sum -= 2 * n; }))
                    .to(scene.prefix + "out");
              },
          .model =
              [](const Scene& scene) {
                Rows sums;
                for (const Fact& fact : scene.records("a")) sums[fact.key] += *fact.value;
                for (const Fact& fact : scene.records("b")) sums[fact.key] -= 2 * *fact.value;
                return lines_of(sums);
              }};
}

// Every change is a result here, as a time to live puts them in order.
Operation expiring_counts() {
  return {.name = "an aggregate with a time to live",
          .build =
              [](const Scene& scene, mr::Topology& topology) {
                scene.stream(topology, "a")
                    .group_by_key()
                    .count("counts")
                    .ttl(mr::Duration(scene.span))
                    .to(scene.prefix + "out");
              },
          .model =
              [](const Scene& scene) {
                Lines lines;
                Rows counts;
                Rows expiries;
                for (const Fact& fact : scene.records("a")) {
                  if (expiries.contains(fact.key) && expiries[fact.key] < fact.acts) {
                    lines.push_back(line(fact.key, "-", expiries[fact.key]));
                    counts.erase(fact.key);
                  }
                  expiries[fact.key] = fact.acts + scene.span;
                  lines.push_back(line(fact.key, text_of(++counts[fact.key]), fact.time));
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
