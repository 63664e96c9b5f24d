#include "formats/frozen_sql.hpp"

#include <millrace/sql.hpp>

millrace::Topology frozen_sql(Outside& /*outside*/) {
  millrace::Topology topology;
  millrace::Sql(topology).execute(R"(
    CREATE TABLE sales (
      shop STRING, cents BIGINT, t TIMESTAMP_LTZ(3) METADATA FROM 'timestamp',
      price AS CAST(cents AS DECIMAL(12, 0)) * 0.01, WATERMARK FOR t AS t - INTERVAL '0.1' SECOND);
    CREATE TABLE homes (
      buyer STRING, shop STRING, t TIMESTAMP_LTZ(3) METADATA FROM 'timestamp',
      WATERMARK FOR t AS t - INTERVAL '0.1' SECOND, PRIMARY KEY (buyer) NOT ENFORCED)
    WITH ('key.format' = 'raw', 'value.format' = 'raw', 'value.fields-include' = 'EXCEPT_KEY');

    CREATE TABLE `so-far` (shop STRING, total DECIMAL(38, 2), mean DOUBLE, kinds BIGINT, last_sale TIMESTAMP_LTZ(3));
    INSERT INTO `so-far`
    SELECT shop, SUM(price), AVG(CAST(cents AS DOUBLE)), COUNT(DISTINCT cents / 10), MAX(t)
    FROM CUMULATE(TABLE sales, DESCRIPTOR(t), INTERVAL '0.3' SECOND, INTERVAL '1.5' SECOND)
    GROUP BY shop, window_start, window_end;

    CREATE TABLE `dearest` (cents BIGINT, parts ROW<shops ARRAY<STRING>, prices MAP<STRING, DECIMAL(20, 2)>>);
    INSERT INTO `dearest`
    SELECT cents, parts FROM (
      SELECT cents, ROW(ARRAY[shop], MAP[shop, price]) AS parts,
             ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY cents DESC) AS n
      FROM TUMBLE(TABLE sales, DESCRIPTOR(t), INTERVAL '0.7' SECOND))
    WHERE n <= 2;

    CREATE TABLE `rows-groups` (rest BIGINT, shops BIGINT, lowest BIGINT, PRIMARY KEY (rest) NOT ENFORCED);
    INSERT INTO `rows-groups`
    SELECT MOD(total, 2), COUNT(*), MIN(total) FROM (SELECT SUM(cents) AS total FROM sales GROUP BY shop)
    GROUP BY MOD(total, 2);

    CREATE TABLE `rows-top` (n BIGINT, cents BIGINT, PRIMARY KEY (n) NOT ENFORCED);
    INSERT INTO `rows-top`
    SELECT n, cents FROM (SELECT cents, ROW_NUMBER() OVER (ORDER BY cents DESC) AS n FROM sales) WHERE n <= 9;

    CREATE TABLE `rows-homes` (cents BIGINT, buyer STRING, PRIMARY KEY (cents) NOT ENFORCED);
    INSERT INTO `rows-homes`
    SELECT s.cents, h.buyer FROM sales AS s LEFT JOIN (SELECT shop, MIN(buyer) AS buyer FROM homes GROUP BY shop) AS h
    ON s.shop = h.shop;

    CREATE TABLE numbers (query STRING, a BIGINT, b BIGINT);
    INSERT INTO numbers
    SELECT 'interval', l.cents, r.cents FROM sales AS l JOIN sales AS r
    ON l.shop = r.shop AND r.t > l.t AND r.t <= l.t + INTERVAL '0.2' SECOND;
    INSERT INTO numbers
    SELECT 'over', cents, SUM(cents) OVER (PARTITION BY shop ORDER BY t ROWS BETWEEN 3 PRECEDING AND CURRENT ROW)
    FROM sales;
    INSERT INTO numbers
    SELECT 'first', cents, 0
    FROM (SELECT cents, ROW_NUMBER() OVER (PARTITION BY MOD(cents, 40) ORDER BY t) AS n FROM sales) WHERE n = 1;
    INSERT INTO numbers
    SELECT 'match', cheap, dear FROM sales MATCH_RECOGNIZE (
      PARTITION BY shop ORDER BY t MEASURES SUM(C.cents) AS cheap, D.cents AS dear
      AFTER MATCH SKIP TO NEXT ROW PATTERN (C+ D) DEFINE C AS cents < 80, D AS cents >= 80);
    INSERT INTO numbers
    SELECT 'temporal', s.cents, CHAR_LENGTH(h.shop) FROM sales AS s
    JOIN homes FOR SYSTEM_TIME AS OF s.t AS h ON h.buyer = CONCAT('k', CAST(MOD(s.cents, 3) AS STRING)))");
  return topology;
}
