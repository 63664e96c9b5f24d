-- Which late rows each operator drops.

-- case: a query without time keeps them
SELECT symbol, COUNT(*) AS n FROM strays GROUP BY symbol;

-- case: TUMBLE
SELECT window_end, symbol, COUNT(*) AS n FROM TUMBLE(TABLE strays, DESCRIPTOR(ts), INTERVAL '20' SECOND)
GROUP BY window_start, window_end, symbol;

-- case: TUMBLE after a filter, whose dropped rows still move the watermark
SELECT window_end, COUNT(*) AS n FROM TUMBLE(TABLE strays, DESCRIPTOR(ts), INTERVAL '20' SECOND) WHERE price > 14
GROUP BY window_start, window_end;

-- case: HOP
SELECT window_end, COUNT(*) AS n FROM HOP(TABLE strays, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '40' SECOND)
GROUP BY window_start, window_end;

-- case: CUMULATE
SELECT window_end, COUNT(*) AS n FROM CUMULATE(TABLE strays, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '1' MINUTE)
GROUP BY window_start, window_end;

-- case: SESSION
-- listed: late-rows; right: FROM strays => FROM strays WHERE (ts > CURRENT_WATERMARK(ts)) IS NOT FALSE
CREATE VIEW taken AS SELECT * FROM strays;
SELECT window_start, window_end, symbol, COUNT(*) AS n
FROM SESSION(TABLE taken PARTITION BY symbol, DESCRIPTOR(ts), INTERVAL '12' SECOND)
GROUP BY window_start, window_end, symbol;

-- case: the rows of TUMBLE
SELECT id, window_end FROM TUMBLE(TABLE strays, DESCRIPTOR(ts), INTERVAL '20' SECOND);

-- case: window top N
SELECT window_end, id FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY price DESC, id) AS place
  FROM TUMBLE(TABLE strays, DESCRIPTOR(ts), INTERVAL '20' SECOND)
) WHERE place <= 2;

-- case: the first row of each key
SELECT id FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY symbol, price ORDER BY ts) AS place FROM strays) WHERE place = 1;

-- case: the last row of each key
SELECT id FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY symbol, price ORDER BY ts DESC) AS place FROM strays)
WHERE place = 1;

-- case: OVER all earlier rows
SELECT id, COUNT(*) OVER (PARTITION BY symbol ORDER BY ts) AS n FROM strays;

-- case: OVER a number of rows
-- listed: late-rows; right: FROM strays => FROM strays WHERE (ts > CURRENT_WATERMARK(ts)) IS NOT FALSE
SELECT id, SUM(price) OVER (PARTITION BY symbol ORDER BY ts ROWS 2 PRECEDING) AS total FROM strays;

-- case: MATCH_RECOGNIZE
SELECT * FROM strays MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, B.id AS b
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B)
  DEFINE B AS B.price > A.price
);

-- case: a watermark 1 ms before a window's end
-- listed: on-the-watermark; right: '5.001' => '5.5'
CREATE TABLE exact_strays (ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5.001' SECOND)
WITH ('connector' = 'filesystem', 'path' = 'strays.jsonl', 'format' = 'json');
SELECT window_end, COUNT(*) AS n FROM TUMBLE(TABLE exact_strays, DESCRIPTOR(ts), INTERVAL '5' SECOND)
GROUP BY window_start, window_end;

-- case: a row whose time equals the watermark
-- listed: on-the-watermark; right: '5' => '5.5'
CREATE TABLE exact_strays (id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND)
WITH ('connector' = 'filesystem', 'path' = 'strays.jsonl', 'format' = 'json');
SELECT id, COUNT(*) OVER (ORDER BY ts) AS n FROM exact_strays;
