-- The frames of OVER. expressions/aggregates.sql has each function.

-- case: a number of rows
SELECT id, COUNT(*) OVER w AS n, SUM(price) OVER w AS total, MAX(price) OVER w AS top FROM orders
WINDOW w AS (PARTITION BY region ORDER BY ts ROWS BETWEEN 5 PRECEDING AND CURRENT ROW);

-- case: a number of rows, in the short form and without a partition
SELECT id, COUNT(*) OVER w AS n, SUM(price) OVER w AS total, MAX(price) OVER w AS top FROM orders
WINDOW w AS (ORDER BY ts ROWS 2 PRECEDING);

-- case: a range of time
SELECT id, COUNT(*) OVER w AS n, SUM(price) OVER w AS total, MAX(price) OVER w AS top FROM orders
WINDOW w AS (PARTITION BY customer ORDER BY ts RANGE BETWEEN INTERVAL '30' SECOND PRECEDING AND CURRENT ROW);

-- case: a range with rows on its bound
SELECT id, COUNT(*) OVER w AS n, SUM(price) OVER w AS total, MAX(price) OVER w AS top FROM orders
WINDOW w AS (ORDER BY ts RANGE BETWEEN INTERVAL '3' SECOND PRECEDING AND CURRENT ROW);

-- case: all earlier rows
SELECT id, COUNT(*) OVER w AS n, SUM(price) OVER w AS total, MAX(price) OVER w AS top FROM orders
WINDOW w AS (PARTITION BY customer, region ORDER BY ts ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW);

-- case: a range with equal times, over windows' results
CREATE VIEW results AS SELECT window_time AS ts, product AS id, SUM(price) AS price
FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE) GROUP BY window_start, window_end, window_time, product;
SELECT id, COUNT(*) OVER w AS n, SUM(price) OVER w AS total, MAX(price) OVER w AS top FROM results
WINDOW w AS (ORDER BY ts RANGE BETWEEN INTERVAL '2' MINUTE PRECEDING AND CURRENT ROW);

-- case: all earlier times, with equal times
CREATE VIEW results AS SELECT window_time AS ts, product AS id, SUM(price) AS price
FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE) GROUP BY window_start, window_end, window_time, product;
SELECT id, COUNT(*) OVER w AS n, SUM(price) OVER w AS total, MAX(price) OVER w AS top FROM results
WINDOW w AS (ORDER BY ts);

-- case: one OVER after another
SELECT id, SUM(step) OVER (ORDER BY ts ROWS BETWEEN 2 PRECEDING AND CURRENT ROW) AS steps
FROM (SELECT id, ts, price - LAG(price) OVER (PARTITION BY symbol ORDER BY ts) AS step FROM ticks) WHERE step <> 0;

-- case: a window after OVER
CREATE VIEW steps AS SELECT ts, price - LAG(price) OVER (PARTITION BY symbol ORDER BY ts) AS price FROM ticks;
SELECT window_start, window_end, window_time, COUNT(*) AS n, SUM(price) AS total
FROM TUMBLE(TABLE steps, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
GROUP BY window_start, window_end, window_time;

-- case: a time with a zone
SET 'table.local-time-zone' = 'Europe/Berlin';
SELECT id, COUNT(*) OVER (PARTITION BY page ORDER BY ts RANGE BETWEEN INTERVAL '3' HOUR PRECEDING AND CURRENT ROW) AS n
FROM visits;
