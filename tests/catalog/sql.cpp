// The catalog's SQL queries. The tables `a`, `b` and `results` have the columns `k` and `v`, and the inputs also `t`.
#include <millrace/sql.hpp>

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "catalog/scenario.hpp"

namespace {

using Model = std::function<Lines(const Scenario&)>;
using RecordsByKey = std::map<std::string, InputRecords>;

// Which of the tables have a primary key.
struct Keyed {
  bool a = false;
  bool b = false;
  bool results = false;
};

std::string interval(Number millis) { return fmt::format("INTERVAL '{}.{:03}' SECOND", millis / 1000, millis % 1000); }

std::string declare(const Scenario& scenario, const std::string& topic, bool is_keyed) {
  const bool is_input = topic != "out";
  const std::string columns = is_input ? "v BIGINT, t TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', "
                                         "WATERMARK FOR t AS t - " +
                                             interval(scenario.max_delay)
                                       : "v STRING";
  return fmt::format(
      "CREATE TABLE {} (k STRING, {}{}) WITH ('topic' = '{}', {}, 'key.format' = 'raw', 'value.format' = '{}', "
      "'value.fields-include' = 'EXCEPT_KEY');",
      is_input ? topic : "results", columns, is_keyed ? ", PRIMARY KEY (k) NOT ENFORCED" : "", scenario.prefix + topic,
      is_keyed ? "'connector' = 'upsert-kafka'" : "'key.fields' = 'k'", is_input ? "csv" : "raw");
}

// The query may use `{span}`, `{two_spans}` and `{other_span}`.
Operation sql_query(const std::string& name, Keyed keyed, const std::string& query, Model model,
                    const std::string& transient_parts = Operation().transient_parts) {
  const auto build = [=](const Scenario& scenario, mr::Topology& topology) {
    mr::Sql sql(topology);
    sql.function("pair_of", both);
    sql.function("millis", [](mr::Time time) { return mr::detail::millis(time); });
    sql.execute("SET 'table.exec.source.idle-timeout' = '0'");
    sql.execute(declare(scenario, "a", keyed.a) + declare(scenario, "b", keyed.b) +
                declare(scenario, "out", keyed.results));
    sql.execute(fmt::format(fmt::runtime("INSERT INTO results " + query), fmt::arg("span", interval(scenario.span)),
                            fmt::arg("two_spans", interval(2 * scenario.span)),
                            fmt::arg("other_span", interval(scenario.other_span))));
  };
  return {.name = "SQL: " + name,
          .results = keyed.results ? Operation::Results::table : Operation::Results::untimed_stream,
          .reads_stream = !keyed.a,
          .build = build,
          .model = std::move(model),
          .transient_parts = transient_parts};
}

// Returns a topic's records that are not late, in the order of their times.
RecordsByKey punctual_by_key(const Scenario& scenario, const std::string& topic) {
  RecordsByKey keys;
  for (const InputRecord& record : scenario.records(topic)) {
    if (record.time >= record.watermark) keys[record.key].push_back(record);
  }
  return keys;
}

// Returns the records of each window that is `spans` spans long, by the window's start.
std::map<Number, RecordsByKey> by_window(const Scenario& scenario, const std::string& topic, Number spans) {
  std::map<Number, RecordsByKey> windows;
  const Number span = scenario.span;
  for (const InputRecord& record : scenario.records(topic)) {
    const Number latest = record.time - (record.time % span + span) % span;
    for (Number start = latest; start > latest - spans * span; start -= span) {
      if (start + spans * span > record.watermark) windows[start][record.key].push_back(record);
    }
  }
  return windows;
}

Number total_of(std::span<const InputRecord> records) {
  Number total = 0;
  for (const InputRecord& record : records) total += *record.value;
  return total;
}

Lines hopping_totals(const Scenario& scenario) {
  Lines lines;
  for (const auto& [start, keys] : by_window(scenario, "a", 2)) {
    for (const auto& [key, records] : keys) {
      std::set<Number> tens;
      for (const InputRecord& record : records) tens.insert(*record.value / 10);
      lines.push_back(line(key, both(start, total_of(records) * 100 + std::ssize(tens))));
    }
  }
  return lines;
}

Lines session_totals(const Scenario& scenario) {
  Lines lines;
  for (const auto& [key, records] : punctual_by_key(scenario, "a")) {
    for (auto first = records.begin(), next = first; first != records.end(); first = next) {
      do ++next;
      while (next != records.end() && next->time - next[-1].time <= scenario.span);
      lines.push_back(line(key, both(next[-1].time + scenario.span, total_of({first, next}))));
    }
  }
  return lines;
}

// Returns the two keys with the highest values. Of equal values, the lower key comes first.
std::vector<std::pair<std::string, Number>> highest_two(const Rows& rows) {
  std::vector<std::pair<std::string, Number>> ranked(rows.begin(), rows.end());
  std::ranges::stable_sort(ranked, {}, [](const auto& row) { return -row.second; });
  ranked.resize(std::min<std::size_t>(ranked.size(), 2));
  return ranked;
}

Lines best_of_windows(const Scenario& scenario) {
  Lines lines;
  for (const auto& [start, keys] : by_window(scenario, "a", 1)) {
    Rows totals;
    for (const auto& [key, records] : keys) totals[key] = total_of(records);
    for (Number rank = 0; const auto& [key, total] : highest_two(totals))
      lines.push_back(line(key, both(start, ++rank)));
  }
  return lines;
}

Lines best_of_table(const Scenario& scenario) {
  Lines lines;
  for (Number rank = 0; const auto& [key, value] : highest_two(scenario.rows("a")))
    lines.push_back(line(text_of(++rank), key));
  return lines;
}

Lines groups_of_groups(const Scenario& scenario) {
  Rows totals;
  for (const InputRecord& record : scenario.records("a")) totals[record.key] += *record.value;
  std::map<Number, std::multiset<Number>> groups;
  for (const auto& [key, total] : totals) groups[total % 3].insert(total);
  Lines lines;
  for (const auto& [rest, members] : groups)
    lines.push_back(line(text_of(rest), both(members.size(), *members.begin())));
  return lines;
}

// Each row of `a` is joined with the larger rows of `b` that have the same remainder.
Lines partners_in_tables(const Scenario& scenario) {
  Lines lines;
  std::set<std::string> paired;
  for (const auto& [key, left] : scenario.rows("a")) {
    const std::size_t before = lines.size();
    for (const auto& [other_key, right] : scenario.rows("b")) {
      if (left % 3 != right % 3 || left >= right) continue;
      lines.push_back(line(key + other_key, both(left, right)));
      paired.insert(other_key);
    }
    if (lines.size() == before) lines.push_back(line(key + '-', both(left, {})));
  }
  for (const auto& [key, right] : scenario.rows("b")) {
    if (!paired.contains(key)) lines.push_back(line('-' + key, both({}, right)));
  }
  return lines;
}

// Each key keeps one of its rows in the join's result, which is then not keyed by the table's key.
Lines keys_with_partners(const Scenario& scenario) {
  Lines lines;
  const Rows rights = scenario.rows("b");
  for (const auto& [key, left] : scenario.rows("a")) {
    if (std::ranges::any_of(rights, [&](const auto& right) { return right.second % 3 == left % 3; }))
      lines.push_back(line(key, text_of(left)));
  }
  return lines;
}

Lines all_pairs(const Scenario& scenario) {
  Lines lines;
  for (const InputRecord& left : scenario.records("a")) {
    for (const InputRecord& right : scenario.records("b")) {
      if (left.key == right.key && *left.value / 10 == *right.value / 10)
        lines.push_back(line(left.key, both(left.value, right.value)));
    }
  }
  return lines;
}

// Adds the lines of a left join of one key's records, whose pairs must also have the smaller value on the left.
void join_left(const InputRecords& lefts, const InputRecords& rights, Number before, Number after, Lines& lines) {
  for (const InputRecord& left : lefts) {
    const std::size_t size = lines.size();
    for (const InputRecord& right : rights) {
      if (right.time >= left.time - before && right.time <= left.time + after && left.value < right.value)
        lines.push_back(line(left.key, both(left.value, right.value)));
    }
    if (lines.size() == size) lines.push_back(line(left.key, both(left.value, {})));
  }
}

Lines near_pairs(const Scenario& scenario) {
  Lines lines;
  RecordsByKey rights = punctual_by_key(scenario, "b");
  for (const auto& [key, lefts] : punctual_by_key(scenario, "a"))
    join_left(lefts, rights[key], scenario.other_span, scenario.span, lines);
  return lines;
}

Lines pairs_in_windows(const Scenario& scenario) {
  Lines lines;
  std::map<Number, RecordsByKey> rights = by_window(scenario, "b", 1);
  for (const auto& [start, keys] : by_window(scenario, "a", 1)) {
    for (const auto& [key, lefts] : keys) join_left(lefts, rights[start][key], scenario.span, scenario.span, lines);
  }
  return lines;
}

Lines rows_as_of(const Scenario& scenario) {
  Lines lines;
  const InputRecords changes = scenario.changes("b");
  for (const InputRecord& record : scenario.records("a")) {
    Maybe row;
    for (const InputRecord& change : changes) {
      if (change.key == record.key && change.effective_time <= record.effective_time) row = change.value;
    }
    lines.push_back(line(record.key, both(record.value, row)));
  }
  return lines;
}

Lines recent_totals(const Scenario& scenario) {
  Lines lines;
  for (const auto& [key, records] : punctual_by_key(scenario, "a")) {
    for (const InputRecord& record : records) {
      InputRecords frame = records;
      std::erase_if(
          frame, [&](const auto& each) { return each.time > record.time || each.time < record.time - scenario.span; });
      lines.push_back(line(key, both(record.value, total_of(frame))));
    }
  }
  return lines;
}

Lines first_rows(const Scenario& scenario) {
  Lines lines;
  for (const auto& [key, records] : punctual_by_key(scenario, "a"))
    lines.push_back(line(key, text_of(records.front().time)));
  return lines;
}

Lines last_rows(const Scenario& scenario) {
  Rows times;
  for (const InputRecord& record : scenario.records("a")) {
    Number& latest = times.try_emplace(record.key, record.time).first->second;
    latest = std::max(latest, record.time);
  }
  return lines_of(times);
}

Lines runs_of_small_values(const Scenario& scenario) {
  Lines lines;
  for (const auto& [key, records] : punctual_by_key(scenario, "a")) {
    auto first = records.begin();
    for (auto record = first; record != records.end(); ++record) {
      if (*record->value < 50) continue;
      if (first != record) lines.push_back(line(key, both(total_of({first, record}), record->value)));
      first = record + 1;
    }
  }
  return lines;
}

void add_window_queries(std::vector<Operation>& all) {
  all.push_back(sql_query("hopping windows", {}, R"(
      SELECT k, pair_of(millis(window_start), SUM(v) * 100 + COUNT(DISTINCT v / 10))
      FROM HOP(TABLE a, DESCRIPTOR(t), {span}, {two_spans}) GROUP BY k, window_start, window_end)",
                          hopping_totals));
  all.push_back(sql_query("sessions", {}, R"(
      SELECT k, pair_of(millis(window_end), SUM(v))
      FROM SESSION(TABLE a PARTITION BY k, DESCRIPTOR(t), {span}) GROUP BY k, window_start, window_end)",
                          session_totals));
  all.push_back(sql_query("the top of each window", {}, R"(
      SELECT k, pair_of(millis(window_start), n) FROM (
        SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY total DESC, k) AS n FROM (
          SELECT k, window_start, window_end, SUM(v) AS total
          FROM TUMBLE(TABLE a, DESCRIPTOR(t), {span}) GROUP BY k, window_start, window_end))
      WHERE n <= 2)",
                          best_of_windows));
}

void add_changing_queries(std::vector<Operation>& all) {
  all.push_back(sql_query("groups of groups", {.results = true}, R"(
      SELECT CAST(MOD(total, 3) AS STRING), pair_of(COUNT(*), MIN(total))
      FROM (SELECT SUM(v) AS total FROM a GROUP BY k) GROUP BY MOD(total, 3))",
                          groups_of_groups, "m"));
  all.push_back(sql_query("the top of a table", {.a = true, .results = true}, R"(
      SELECT CAST(n AS STRING), k FROM (SELECT k, ROW_NUMBER() OVER (ORDER BY v DESC, k) AS n FROM a) WHERE n <= 2)",
                          best_of_table, "m"));
  all.push_back(sql_query("last rows", {.results = true}, R"(
      SELECT k, CAST(millis(t) AS STRING)
      FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY t DESC) AS n FROM a) WHERE n = 1)",
                          last_rows, "m"));
  all.push_back(sql_query("a full join of tables", {true, true, true}, R"(
      SELECT COALESCE(a.k, '-') || COALESCE(b.k, '-'), pair_of(a.v, b.v)
      FROM a FULL JOIN b ON MOD(a.v, 3) = MOD(b.v, 3) AND a.v < b.v)",
                          partners_in_tables, "m"));
  all.push_back(sql_query("several rows for one key", {true, true, true},
                          "SELECT a.k, CAST(a.v AS STRING) FROM a JOIN b ON MOD(a.v, 3) = MOD(b.v, 3)",
                          keys_with_partners, "m"));
}

void add_join_queries(std::vector<Operation>& all) {
  all.push_back(sql_query("a join without bounds", {},
                          "SELECT a.k, pair_of(a.v, b.v) FROM a JOIN b ON a.k = b.k AND a.v / 10 = b.v / 10", all_pairs,
                          "cem"));
  all.push_back(sql_query("an interval join", {}, R"(
      SELECT a.k, pair_of(a.v, b.v)
      FROM a LEFT JOIN b ON a.k = b.k AND a.v < b.v AND b.t BETWEEN a.t - {other_span} AND a.t + {span})",
                          near_pairs, "Scelmr"));
  all.push_back(sql_query("a window join", {}, R"(
      SELECT l.k, pair_of(l.v, r.v)
      FROM TUMBLE(TABLE a, DESCRIPTOR(t), {span}) AS l LEFT JOIN TUMBLE(TABLE b, DESCRIPTOR(t), {span}) AS r
      ON l.k = r.k AND l.v < r.v AND l.window_start = r.window_start AND l.window_end = r.window_end)",
                          pairs_in_windows, "Scelmr"));
  all.push_back(sql_query("a temporal join", {.b = true},
                          "SELECT a.k, pair_of(a.v, b.v) FROM a LEFT JOIN b FOR SYSTEM_TIME AS OF a.t ON a.k = b.k",
                          rows_as_of));
}

void add_sequence_queries(std::vector<Operation>& all) {
  all.push_back(sql_query("OVER", {}, R"(
      SELECT k, pair_of(v, SUM(v) OVER (PARTITION BY k ORDER BY t RANGE BETWEEN {span} PRECEDING AND CURRENT ROW))
      FROM a)",
                          recent_totals));
  all.push_back(sql_query("first rows", {}, R"(
      SELECT k, CAST(millis(t) AS STRING)
      FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY t) AS n FROM a) WHERE n = 1)",
                          first_rows, "m"));
  all.push_back(sql_query("MATCH_RECOGNIZE", {}, R"(
      SELECT k, pair_of(total, final_value) FROM a MATCH_RECOGNIZE (
        PARTITION BY k ORDER BY t MEASURES SUM(S.v) AS total, L.v AS final_value
        AFTER MATCH SKIP PAST LAST ROW PATTERN (S+ L) DEFINE S AS v < 50, L AS v >= 50))",
                          runs_of_small_values));
}

}  // namespace

void add_sql_operations(std::vector<Operation>& all) {
  add_window_queries(all);
  add_changing_queries(all);
  add_join_queries(all);
  add_sequence_queries(all);
}
