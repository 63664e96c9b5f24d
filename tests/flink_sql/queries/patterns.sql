-- MATCH_RECOGNIZE.

-- case: a sequence
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, FIRST(B.id) AS first_b, LAST(B.id) AS last_b, COUNT(B.id) AS n, C.id AS c
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B C)
  DEFINE A AS A.price > 12, B AS B.price < 15, C AS C.price > 9
);

-- case: the quantifier +
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, FIRST(B.id) AS first_b, LAST(B.id) AS last_b, COUNT(B.id) AS n, C.id AS c
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B+ C)
  DEFINE A AS A.price > 12, B AS B.price < 15, C AS C.price > 9
);

-- case: the quantifier *
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, FIRST(B.id) AS first_b, LAST(B.id) AS last_b, COUNT(B.id) AS n, C.id AS c
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B* C)
  DEFINE A AS A.price > 12, B AS B.price < 15, C AS C.price > 9
);

-- case: the quantifier ?
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, FIRST(B.id) AS first_b, LAST(B.id) AS last_b, COUNT(B.id) AS n, C.id AS c
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B? C)
  DEFINE A AS A.price > 12, B AS B.price < 15, C AS C.price > 9
);

-- case: the quantifier +?
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, FIRST(B.id) AS first_b, LAST(B.id) AS last_b, COUNT(B.id) AS n, C.id AS c
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B+? C)
  DEFINE A AS A.price > 12, B AS B.price < 15, C AS C.price > 9
);

-- case: the quantifier *?
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, FIRST(B.id) AS first_b, LAST(B.id) AS last_b, COUNT(B.id) AS n, C.id AS c
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B*? C)
  DEFINE A AS A.price > 12, B AS B.price < 15, C AS C.price > 9
);

-- case: the quantifier {2}
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, FIRST(B.id) AS first_b, LAST(B.id) AS last_b, COUNT(B.id) AS n, C.id AS c
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B{2} C)
  DEFINE A AS A.price > 12, B AS B.price < 15, C AS C.price > 9
);

-- case: the quantifier {2,}
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, FIRST(B.id) AS first_b, LAST(B.id) AS last_b, COUNT(B.id) AS n, C.id AS c
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B{2,} C)
  DEFINE A AS A.price > 12, B AS B.price < 15, C AS C.price > 9
);

-- case: the quantifier {1,3}
-- listed: full-greedy-step
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, FIRST(B.id) AS first_b, LAST(B.id) AS last_b, COUNT(B.id) AS n, C.id AS c
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B{1,3} C)
  DEFINE A AS A.price > 12, B AS B.price < 15, C AS C.price > 9
);

-- case: the quantifier {1,3}, where no row fits both B and C
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, FIRST(B.id) AS first_b, LAST(B.id) AS last_b, COUNT(B.id) AS n, C.id AS c
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B{1,3} C)
  DEFINE A AS A.price > 12, B AS B.price < 15, C AS C.price >= 15
);

-- case: the quantifier {,2}
-- listed: more-types
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, FIRST(B.id) AS first_b, LAST(B.id) AS last_b, COUNT(B.id) AS n, C.id AS c
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B{,2} C)
  DEFINE A AS A.price > 12, B AS B.price < 15, C AS C.price > 9
);

-- case: the quantifier {2,4}?
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, FIRST(B.id) AS first_b, LAST(B.id) AS last_b, COUNT(B.id) AS n, C.id AS c
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B{2,4}? C)
  DEFINE A AS A.price > 12, B AS B.price < 15, C AS C.price > 9
);

-- case: no AFTER MATCH
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, FIRST(B.id) AS first_b, LAST(B.id) AS last_b, COUNT(B.id) AS n, C.id AS c
  PATTERN (A B+ C)
  DEFINE A AS A.price > 12, B AS B.price < 15, C AS C.price > 9
);

-- case: SKIP TO NEXT ROW
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, FIRST(B.id) AS first_b, LAST(B.id) AS last_b, COUNT(B.id) AS n, C.id AS c
  AFTER MATCH SKIP TO NEXT ROW
  PATTERN (A B+ C)
  DEFINE A AS A.price > 12, B AS B.price < 15, C AS C.price > 9
);

-- case: SKIP TO FIRST B
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, FIRST(B.id) AS first_b, LAST(B.id) AS last_b, COUNT(B.id) AS n, C.id AS c
  AFTER MATCH SKIP TO FIRST B
  PATTERN (A B+ C)
  DEFINE A AS A.price > 12, B AS B.price < 15, C AS C.price > 9
);

-- case: SKIP TO LAST B
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, FIRST(B.id) AS first_b, LAST(B.id) AS last_b, COUNT(B.id) AS n, C.id AS c
  AFTER MATCH SKIP TO LAST B
  PATTERN (A B+ C)
  DEFINE A AS A.price > 12, B AS B.price < 15, C AS C.price > 9
);

-- case: SKIP TO C
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, FIRST(B.id) AS first_b, LAST(B.id) AS last_b, COUNT(B.id) AS n, C.id AS c
  AFTER MATCH SKIP TO C
  PATTERN (A B+ C)
  DEFINE A AS A.price > 12, B AS B.price < 15, C AS C.price > 9
);

-- case: WITHIN
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, FIRST(B.id) AS first_b, LAST(B.id) AS last_b, COUNT(B.id) AS n, C.id AS c
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B* C) WITHIN INTERVAL '10' SECOND
  DEFINE A AS A.price > 12, B AS B.price < 15, C AS C.price > 9
);

-- case: WITHIN, with rows on its bound and no partition
SELECT * FROM ticks MATCH_RECOGNIZE (
  ORDER BY ts
  MEASURES A.id AS a, B.id AS b
  AFTER MATCH SKIP TO NEXT ROW
  PATTERN (A B) WITHIN INTERVAL '2' SECOND
  DEFINE B AS B.price > A.price
);

-- case: a fall and a rise
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.ts AS began, LAST(B.price) AS bottom, LAST(B.price, 1) AS above, FIRST(B.price, 1) AS next_price, C.ts AS ended
  AFTER MATCH SKIP TO LAST C
  PATTERN (A B+ C)
  DEFINE B AS B.price < COALESCE(LAST(B.price, 1), A.price), C AS C.price > LAST(B.price)
);

-- case: aggregates in conditions and measures
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES FIRST(A.id) AS a, AVG(A.price) AS mean, SUM(A.price * 2) AS twice, MAX(price) AS top, COUNT(*) AS n, price AS p
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A+ B)
  DEFINE A AS SUM(A.price) < 40
);

-- case: a reluctant end
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a, LAST(B.id) AS b
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B+?)
  DEFINE A AS price > 15, B AS price < 10
);

-- case: an optional start
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES FIRST(A.id) AS a, B.id AS b, C.id AS c
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A* B C)
  DEFINE A AS A.price < 8, B AS B.price >= 8, C AS C.price > B.price
);

-- case: two loops in a row
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES COUNT(A.id) AS a, COUNT(B.id) AS b, C.id AS c
  AFTER MATCH SKIP TO NEXT ROW
  PATTERN (A+ B+ C)
  DEFINE A AS A.price < 12, B AS B.price BETWEEN 6 AND 16, C AS C.price > 14
);

-- case: nulls in keys and conditions
SELECT * FROM orders MATCH_RECOGNIZE (
  PARTITION BY region ORDER BY ts
  MEASURES A.id AS a, B.id AS b, B.price - A.price AS rise
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B)
  DEFINE A AS A.qty > 3, B AS B.price > A.price OR B.qty IS NULL
);

-- case: a window over the matches
CREATE VIEW rises AS SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES MATCH_ROWTIME() AS rt, B.price - A.price AS price
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B)
  DEFINE B AS B.price > A.price
);
SELECT window_start, window_end, window_time, COUNT(*) AS n, SUM(price) AS total
FROM TUMBLE(TABLE rises, DESCRIPTOR(rt), INTERVAL '2' MINUTE)
GROUP BY window_start, window_end, window_time;

-- case: a greedy end
-- error
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B+)
  DEFINE B AS B.price > A.price
);

-- case: PREV
-- listed: prev
SELECT * FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts
  MEASURES A.id AS a
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B)
  DEFINE B AS B.price > PREV(B.price, 0) - 1
);
