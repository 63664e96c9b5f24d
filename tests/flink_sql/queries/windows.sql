-- TUMBLE, HOP, CUMULATE and SESSION.

-- case: TUMBLE
SELECT window_start, window_end, window_time, region, COUNT(*) AS n, SUM(price) AS total
FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '30' SECOND))
GROUP BY window_start, window_end, window_time, region;

-- case: TUMBLE with an offset and no key
-- listed: lost-rows; right: ts - INTERVAL '5' SECOND => ts - INTERVAL '400' DAY(3)
SELECT window_start, window_end, window_time, COUNT(*) AS n, SUM(price) AS total
FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '-17' SECOND)
GROUP BY window_start, window_end, window_time;

-- case: TUMBLE with named arguments
SELECT window_start, window_end, window_time, customer, COUNT(*) AS n, SUM(price) AS total
FROM TUMBLE(DATA => TABLE orders, TIMECOL => DESCRIPTOR(ts), SIZE => INTERVAL '7' MINUTE)
GROUP BY window_start, window_end, window_time, customer;

-- case: HOP
SELECT window_start, window_end, window_time, customer, COUNT(*) AS n, SUM(price) AS total
FROM HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '20' SECOND, INTERVAL '1' MINUTE)
GROUP BY window_start, window_end, window_time, customer;

-- case: HOP with an offset
-- listed: lost-rows; right: ts - INTERVAL '5' SECOND => ts - INTERVAL '400' DAY(3)
SELECT window_start, window_end, window_time, customer, COUNT(*) AS n, SUM(price) AS total
FROM HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '3' MINUTE, INTERVAL '10' SECOND)
GROUP BY window_start, window_end, window_time, customer;

-- case: CUMULATE
SELECT window_start, window_end, window_time, customer, COUNT(*) AS n, SUM(price) AS total
FROM CUMULATE(TABLE orders, DESCRIPTOR(ts), INTERVAL '30' SECOND, INTERVAL '3' MINUTE)
GROUP BY window_start, window_end, window_time, customer;

-- case: CUMULATE with an offset
-- listed: lost-rows; right: ts - INTERVAL '5' SECOND => ts - INTERVAL '400' DAY(3)
SELECT window_start, window_end, window_time, COUNT(*) AS n, COUNT(DISTINCT product) AS kinds
FROM CUMULATE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '5' MINUTE, INTERVAL '20' SECOND)
GROUP BY window_start, window_end, window_time;

-- case: SESSION
SELECT window_start, window_end, window_time, customer, COUNT(*) AS n, SUM(price) AS total
FROM SESSION(TABLE orders PARTITION BY customer, DESCRIPTOR(ts), INTERVAL '12' SECOND)
GROUP BY window_start, window_end, window_time, customer;

-- case: SESSION with no key, and gaps of exactly its length
SELECT window_start, window_end, window_time, COUNT(*) AS n, SUM(price) AS total
FROM SESSION(TABLE orders, DESCRIPTOR(ts), INTERVAL '5' SECOND)
GROUP BY window_start, window_end, window_time;

-- case: SESSION with two keys
SELECT window_start, window_end, window_time, customer, region, COUNT(*) AS n, SUM(price) AS total
FROM SESSION(TABLE orders PARTITION BY (customer, region), DESCRIPTOR(ts), INTERVAL '1' MINUTE)
GROUP BY window_start, window_end, window_time, customer, region;

-- case: the rows of TUMBLE
SELECT id, window_start, window_end, window_time
FROM TUMBLE(TABLE ticks, DESCRIPTOR(ts), INTERVAL '1' MINUTE);

-- case: the rows of HOP
SELECT id, window_start, window_end, window_time
FROM HOP(TABLE ticks, DESCRIPTOR(ts), INTERVAL '20' SECOND, INTERVAL '1' MINUTE);

-- case: the rows of CUMULATE
SELECT id, window_start, window_end, window_time
FROM CUMULATE(TABLE ticks, DESCRIPTOR(ts), INTERVAL '20' SECOND, INTERVAL '1' MINUTE);

-- case: the rows of HOP, whose size is no multiple of its slide
SELECT * FROM HOP(TABLE ticks, DESCRIPTOR(ts), INTERVAL '40' SECOND, INTERVAL '1' MINUTE);

-- case: the rows of SESSION
-- listed: sessions
SELECT * FROM SESSION(TABLE ticks PARTITION BY symbol, DESCRIPTOR(ts), INTERVAL '10' SECOND);

-- case: WHERE and HAVING
SELECT window_end, customer, SUM(qty) FILTER (WHERE region <> 'west') AS qty
FROM HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE)
WHERE price > 50 GROUP BY customer, window_end, window_start HAVING COUNT(*) > 3;

-- case: a condition on the window's bounds
SELECT window_start, COUNT(*) AS n
FROM HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '3' MINUTE)
WHERE ts < window_start + INTERVAL '90' SECOND GROUP BY window_start, window_end;

-- case: DISTINCT
SELECT DISTINCT window_start, window_end, region FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '20' SECOND);

-- case: a group of only the window's start
SELECT window_start, COUNT(*) AS n FROM CUMULATE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '4' MINUTE)
GROUP BY window_start;

-- case: a window over rows that change
-- listed: changing-rows
SELECT window_start, window_end, window_time, COUNT(*) AS n, SUM(rate) AS total
FROM TUMBLE(TABLE rates, DESCRIPTOR(ts), INTERVAL '5' MINUTE)
GROUP BY window_start, window_end, window_time;

-- case: TUMBLE in GROUP BY
SELECT customer, TUMBLE_START(ts, INTERVAL '1' MINUTE) AS opens,
  TUMBLE_END(ts, INTERVAL '1' MINUTE) AS closes, COUNT(*) AS n
FROM orders GROUP BY customer, TUMBLE(ts, INTERVAL '1' MINUTE);

-- case: HOP in GROUP BY
SELECT customer, HOP_START(ts, INTERVAL '1' MINUTE, INTERVAL '2' MINUTE) AS opens,
  HOP_END(ts, INTERVAL '1' MINUTE, INTERVAL '2' MINUTE) AS closes, COUNT(*) AS n
FROM orders GROUP BY customer, HOP(ts, INTERVAL '1' MINUTE, INTERVAL '2' MINUTE);

-- case: SESSION in GROUP BY
SELECT customer, SESSION_START(ts, INTERVAL '15' SECOND) AS opens,
  SESSION_END(ts, INTERVAL '15' SECOND) AS closes, COUNT(*) AS n
FROM orders GROUP BY customer, SESSION(ts, INTERVAL '15' SECOND);

-- case: TUMBLE over TUMBLE
CREATE VIEW results AS SELECT window_time AS rt, customer, SUM(price) AS price
FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '20' SECOND)
GROUP BY window_start, window_end, window_time, customer;
SELECT window_start, window_end, window_time, COUNT(*) AS n, SUM(price) AS total
FROM TUMBLE(TABLE results, DESCRIPTOR(rt), INTERVAL '2' MINUTE)
GROUP BY window_start, window_end, window_time;

-- case: HOP over TUMBLE
CREATE VIEW results AS SELECT window_time AS rt, customer, SUM(price) AS price
FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '20' SECOND)
GROUP BY window_start, window_end, window_time, customer;
SELECT window_start, window_end, window_time, COUNT(*) AS n, SUM(price) AS total
FROM HOP(TABLE results, DESCRIPTOR(rt), INTERVAL '1' MINUTE, INTERVAL '3' MINUTE)
GROUP BY window_start, window_end, window_time;

-- case: CUMULATE over HOP
CREATE VIEW results AS SELECT window_time AS rt, customer, SUM(price) AS price
FROM HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '20' SECOND, INTERVAL '1' MINUTE)
GROUP BY window_start, window_end, window_time, customer;
SELECT window_start, window_end, window_time, COUNT(*) AS n, SUM(price) AS total
FROM CUMULATE(TABLE results, DESCRIPTOR(rt), INTERVAL '1' MINUTE, INTERVAL '4' MINUTE)
GROUP BY window_start, window_end, window_time;

-- case: TUMBLE over CUMULATE
CREATE VIEW results AS SELECT window_time AS rt, customer, SUM(price) AS price
FROM CUMULATE(TABLE orders, DESCRIPTOR(ts), INTERVAL '20' SECOND, INTERVAL '2' MINUTE)
GROUP BY window_start, window_end, window_time, customer;
SELECT window_start, window_end, window_time, COUNT(*) AS n, SUM(price) AS total
FROM TUMBLE(TABLE results, DESCRIPTOR(rt), INTERVAL '1' MINUTE)
GROUP BY window_start, window_end, window_time;

-- case: TUMBLE over SESSION
CREATE VIEW results AS SELECT window_time AS rt, customer, SUM(price) AS price
FROM SESSION(TABLE orders PARTITION BY customer, DESCRIPTOR(ts), INTERVAL '12' SECOND)
GROUP BY window_start, window_end, window_time, customer;
SELECT window_start, window_end, window_time, COUNT(*) AS n, SUM(price) AS total
FROM TUMBLE(TABLE results, DESCRIPTOR(rt), INTERVAL '1' MINUTE)
GROUP BY window_start, window_end, window_time;

-- case: SESSION over TUMBLE
CREATE VIEW results AS SELECT window_time AS rt, customer, SUM(price) AS price
FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' SECOND)
GROUP BY window_start, window_end, window_time, customer;
SELECT window_start, window_end, window_time, customer, COUNT(*) AS n, SUM(price) AS total
FROM SESSION(TABLE results PARTITION BY customer, DESCRIPTOR(rt), INTERVAL '25' SECOND)
GROUP BY window_start, window_end, window_time, customer;

-- case: the same window again
SELECT window_start, MAX(n) AS most FROM (
  SELECT window_start, window_end, customer, COUNT(*) AS n
  FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE) GROUP BY window_start, window_end, customer
) GROUP BY window_start, window_end;

-- case: groups of windows' results
SELECT customer, MAX(n) AS most FROM (
  SELECT window_start, window_end, customer, COUNT(*) AS n
  FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE) GROUP BY window_start, window_end, customer
) GROUP BY customer;

-- case: days in UTC
SET 'table.local-time-zone' = 'UTC';
SELECT window_start, window_end, window_time, COUNT(*) AS n
FROM TUMBLE(TABLE visits, DESCRIPTOR(ts), INTERVAL '1' DAY)
GROUP BY window_start, window_end, window_time;

-- case: days in Berlin
SET 'table.local-time-zone' = 'Europe/Berlin';
SELECT window_start, window_end, window_time, COUNT(*) AS n
FROM TUMBLE(TABLE visits, DESCRIPTOR(ts), INTERVAL '1' DAY)
GROUP BY window_start, window_end, window_time;

-- case: hours in Berlin
-- listed: changes-of-clocks
SET 'table.local-time-zone' = 'Europe/Berlin';
SELECT window_start, window_end, window_time, COUNT(*) AS n
FROM TUMBLE(TABLE visits, DESCRIPTOR(ts), INTERVAL '1' HOUR)
GROUP BY window_start, window_end, window_time;

-- case: six hours in Berlin
-- listed: windows-in-zones
SET 'table.local-time-zone' = 'Europe/Berlin';
SELECT window_start, window_end, window_time, COUNT(*) AS n
FROM TUMBLE(TABLE visits, DESCRIPTOR(ts), INTERVAL '6' HOUR)
GROUP BY window_start, window_end, window_time;

-- case: days from 06:00 in New York
-- listed: lost-rows; right: ts - INTERVAL '5' SECOND => ts - INTERVAL '400' DAY(3)
SET 'table.local-time-zone' = 'America/New_York';
SELECT window_start, window_end, window_time, COUNT(*) AS n
FROM TUMBLE(TABLE visits, DESCRIPTOR(ts), INTERVAL '1' DAY, INTERVAL '6' HOUR)
GROUP BY window_start, window_end, window_time;

-- case: days in Kolkata
-- listed: lost-rows; right: ts - INTERVAL '5' SECOND => ts - INTERVAL '400' DAY(3)
SET 'table.local-time-zone' = 'Asia/Kolkata';
SELECT window_start, window_end, window_time, COUNT(*) AS n
FROM TUMBLE(TABLE visits, DESCRIPTOR(ts), INTERVAL '1' DAY)
GROUP BY window_start, window_end, window_time;

-- case: hours in Kolkata
-- listed: windows-in-zones
SET 'table.local-time-zone' = 'Asia/Kolkata';
SELECT window_start, window_end, window_time, COUNT(*) AS n
FROM TUMBLE(TABLE visits, DESCRIPTOR(ts), INTERVAL '1' HOUR)
GROUP BY window_start, window_end, window_time;

-- case: HOP in Shanghai
SET 'table.local-time-zone' = 'Asia/Shanghai';
SELECT window_start, window_end, window_time, COUNT(*) AS n
FROM HOP(TABLE visits, DESCRIPTOR(ts), INTERVAL '30' MINUTE, INTERVAL '1' HOUR)
GROUP BY window_start, window_end, window_time;

-- case: HOP in Berlin
-- listed: windows-in-zones
SET 'table.local-time-zone' = 'Europe/Berlin';
SELECT window_start, window_end, window_time, COUNT(*) AS n
FROM HOP(TABLE visits, DESCRIPTOR(ts), INTERVAL '1' HOUR, INTERVAL '3' HOUR)
GROUP BY window_start, window_end, window_time;

-- case: CUMULATE in Shanghai
SET 'table.local-time-zone' = 'Asia/Shanghai';
SELECT window_start, window_end, window_time, COUNT(*) AS n
FROM CUMULATE(TABLE visits, DESCRIPTOR(ts), INTERVAL '1' HOUR, INTERVAL '1' DAY)
GROUP BY window_start, window_end, window_time;

-- case: CUMULATE in Berlin
-- listed: changes-of-clocks
SET 'table.local-time-zone' = 'Europe/Berlin';
SELECT window_start, window_end, window_time, COUNT(*) AS n
FROM CUMULATE(TABLE visits, DESCRIPTOR(ts), INTERVAL '1' HOUR, INTERVAL '1' DAY)
GROUP BY window_start, window_end, window_time;

-- case: SESSION in Shanghai
SET 'table.local-time-zone' = 'Asia/Shanghai';
SELECT window_start, window_end, window_time, COUNT(*) AS n
FROM SESSION(TABLE visits, DESCRIPTOR(ts), INTERVAL '45' MINUTE)
GROUP BY window_start, window_end, window_time;

-- case: the rows of days in Berlin
SET 'table.local-time-zone' = 'Europe/Berlin';
SELECT * FROM TUMBLE(TABLE visits, DESCRIPTOR(ts), INTERVAL '1' DAY);

-- case: a time without a zone in Berlin
SET 'table.local-time-zone' = 'Europe/Berlin';
SELECT window_start, window_end, window_time, COUNT(*) AS n
FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' DAY)
GROUP BY window_start, window_end, window_time;

-- case: days over hours in Shanghai
-- listed: lost-rows; right: ts - INTERVAL '5' SECOND => ts - INTERVAL '400' DAY(3)
SET 'table.local-time-zone' = 'Asia/Shanghai';
CREATE VIEW hourly AS SELECT window_time AS rt, COUNT(*) AS n FROM TUMBLE(TABLE visits, DESCRIPTOR(ts), INTERVAL '1' HOUR)
GROUP BY window_start, window_end, window_time;
SELECT window_start, window_end, window_time, COUNT(*) AS n, MAX(n) AS most
FROM TUMBLE(TABLE hourly, DESCRIPTOR(rt), INTERVAL '1' DAY)
GROUP BY window_start, window_end, window_time;
