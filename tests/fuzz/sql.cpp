// A fuzz target for SQL: the parser, the planner, and the constant expressions that the planner evaluates.
#include <millrace/sql.hpp>

#include <millrace/engine/planner/plan.hpp>

#include "fuzz/target.hpp"

namespace fuzz {
namespace {

constexpr const char* tables = R"(
    CREATE TABLE a (k STRING, v BIGINT, d DECIMAL(9, 2), t TIMESTAMP(3), r ROW<x INT, l ARRAY<STRING>>,
                    m MAP<STRING, DOUBLE>, WATERMARK FOR t AS t);
    CREATE TABLE b (k STRING, v INT, t TIMESTAMP(3), WATERMARK FOR t AS t, PRIMARY KEY (k) NOT ENFORCED))";

bool run_sql(std::string_view input) {
  return accepts<millrace::SetupError>([&] {
    millrace::Topology topology;
    millrace::Sql sql(topology);
    sql.execute(tables);
    sql.execute(std::string(input));
    const millrace::detail::Plan plan(topology.graph(), {.app_id = "app"});
  });
}

Seeds sql_seeds() {
  return {
      "SELECT CASE WHEN v BETWEEN 1 AND 2 THEN r.l[1] ELSE k || 'x' END, -d / 3.0, m['a'] FROM a WHERE k NOT LIKE 'a%'",
      "SELECT TRY_CAST('1e3' AS DOUBLE), CAST('2026-01-31' AS DATE) + INTERVAL '1' MONTH, ROUND(1.25, 1), x'00' FROM a",
      "SELECT SUBSTRING('abc' FROM 2 FOR 1), LPAD('a', 3, 'b'), REGEXP_REPLACE('a', '(a)', '$1'), TRIM(' a') FROM a",
      "SELECT JSON_VALUE('{\"a\":[1]}', '$.a[0]' RETURNING INT), SPLIT_INDEX('a,b', ',', 1), ARRAY[1, 2][2] FROM a",
      "SELECT DATE_FORMAT(TIMESTAMP '2026-01-01 00:00:00', 'yyyy-MM'), EXTRACT(DAY FROM t), FLOOR(t TO HOUR) FROM a",
      R"(SELECT k, window_end, SUM(d) FILTER (WHERE v IN (1, 2)) FROM HOP(TABLE a, DESCRIPTOR(t), INTERVAL '1' SECOND,
         INTERVAL '2' SECOND) GROUP BY k, window_start, window_end HAVING COUNT(DISTINCT v) > 1)",
      R"(SELECT COUNT(*) FROM TABLE(SESSION(TABLE a PARTITION BY k, DESCRIPTOR(t), INTERVAL '1' DAY))
         GROUP BY k, window_start, window_end)",
      "SELECT a.v, b.v AS w FROM a LEFT JOIN b FOR SYSTEM_TIME AS OF a.t ON a.k = b.k",
      "SELECT x.k FROM a x FULL JOIN a y ON x.k = y.k AND y.t BETWEEN x.t AND x.t + INTERVAL '1' HOUR",
      "WITH c AS (SELECT k, e FROM a CROSS JOIN UNNEST(r.l) AS u (e)) SELECT * FROM c UNION ALL SELECT k, k FROM a",
      "SELECT * FROM (SELECT k, ROW_NUMBER() OVER (PARTITION BY k ORDER BY t) AS n FROM a) WHERE n = 1",
      "SELECT MAX(v) OVER w FROM a WINDOW w AS (PARTITION BY k ORDER BY t ROWS BETWEEN 2 PRECEDING AND CURRENT ROW)",
      R"(SELECT * FROM a MATCH_RECOGNIZE (PARTITION BY k ORDER BY t MEASURES LAST(X.v) AS n PATTERN (X{2,} Y)
         WITHIN INTERVAL '1' MINUTE DEFINE X AS v > 0, Y AS v < FIRST(X.v)))",
      R"(SET 'table.exec.state.ttl' = '1 h'; CREATE VIEW c (k, n) AS SELECT k, COUNT(*) FROM a GROUP BY k;
         CREATE TABLE o (k STRING PRIMARY KEY NOT ENFORCED, n BIGINT) WITH ('value.format' = 'csv');
         INSERT INTO o SELECT c.k, n FROM c JOIN b USING (k) -- the end)"};
}

}  // namespace

const Target sql{"sql", run_sql, sql_seeds};

}  // namespace fuzz
