-- Three-valued logic, comparisons, and the choice among values.

-- case: three-valued logic
SELECT id,
  p AND q,
  p OR q,
  NOT p,
  p AND NOT q OR q AND i > 0,
  p = q,
  p <> q,
  p < q,
  p IS TRUE,
  p IS NOT TRUE,
  p IS FALSE,
  p IS NOT FALSE,
  p IS UNKNOWN,
  p IS NOT UNKNOWN,
  p IS NULL,
  i IS NOT NULL,
  NOT i > 0,
  p AND CAST(NULL AS BOOLEAN),
  p OR CAST(NULL AS BOOLEAN),
  n <> 0 AND i / n > 10,
  n = 0 OR i / n > 10
FROM scalars;

-- case: comparisons
SELECT id,
  n = j,
  n <> j,
  n < j,
  n <= j,
  n > j,
  n >= j,
  ti = n,
  i < big,
  i < x,
  f < x,
  d = x,
  d < e,
  d = 2.5,
  wide > big,
  d >= i,
  s < t,
  s >= 'abc',
  s = 'abc',
  s = 'abc ',
  bin = CAST(t AS BYTES),
  bin < x'61',
  ts < ts6,
  ts = dt,  -- listed: more-types
  dt < ts,  -- listed: more-types
  ts = ltz,
  ts > '2024-02-29 23:59:59',
  dt = '2026-01-31',
  dt < DATE '2020-01-01',
  ts >= TIMESTAMP '2026-01-31 00:00:00',
  n IS DISTINCT FROM j,
  n IS NOT DISTINCT FROM j,
  s IS DISTINCT FROM t,
  p IS NOT DISTINCT FROM q,
  n BETWEEN 0 AND j,
  n NOT BETWEEN j AND 3,
  d BETWEEN -0.5 AND 100,
  s BETWEEN 'a' AND 'b',
  ts BETWEEN ts0 AND ts6,
  n BETWEEN SYMMETRIC 3 AND j,  -- listed: unlisted-forms
  ints = ARRAY[1],
  (n, j) = (1, 2),
  (n, j) <> (1, 2),  -- listed: nulls-in-rows; right: n <> 1 OR j <> 2
  x = -x,
  numeral > 5,  -- listed: unlisted-forms
  numeral = 5,  -- error
  p = 1,  -- error
  p = 'true',  -- listed: unlisted-forms
  SQRT(x) = SQRT(x * 1e0 - 0e0 * j),
  SQRT(x) > 1
FROM scalars;

-- case: IN
SELECT id,
  n IN (1, 2, 3),
  n NOT IN (1, 2, 3),
  n IN (1, NULL),
  n NOT IN (1, NULL),
  n IN (j, ti, 0),
  n NOT IN (j, ti),
  s IN ('a', 'abc', ''),
  s NOT IN ('a', 'abc'),
  d IN (0.5, 2.5, 1),
  x IN (0.5, 100),
  i IN (1, 2.5, 15),
  i IN (-2, 1.5),  -- listed: fractions-in-lists; right: i = -2
  dt IN (DATE '2026-01-31', DATE '1970-01-01'),
  dt IN ('2026-01-31', '1970-01-01'),
  (n, p) IN ((0, TRUE), (1, FALSE)),
  n IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22)
FROM scalars;

-- case: choices
SELECT id,
  CASE WHEN p THEN i WHEN q THEN j END,
  CASE WHEN p THEN i ELSE big END,
  CASE WHEN p THEN i ELSE d END,
  CASE WHEN p THEN d ELSE e END,
  CASE WHEN p THEN d ELSE x END,
  CASE WHEN p THEN f ELSE i END,
  CASE WHEN p THEN f ELSE d END,
  CASE WHEN p THEN wide ELSE big END,
  CASE WHEN p THEN 1 ELSE 0.5 END,
  CASE WHEN p THEN 'yes' ELSE 'no' END,
  CASE WHEN p THEN 'yes' ELSE 'no' END || '!',
  CASE WHEN p THEN s ELSE NULL END,
  CASE WHEN p THEN ts ELSE ts6 END,
  CASE WHEN p THEN ts ELSE dt END,  -- listed: more-types
  CASE WHEN p THEN s ELSE i END,  -- error
  CASE n WHEN 0 THEN 'zero' WHEN 1 THEN 'unit' ELSE s END,
  CASE n WHEN 0, 1 THEN 1 WHEN j THEN 2 END,
  CASE WHEN n = 0 THEN 0 ELSE i / n END,
  CASE WHEN p THEN ints ELSE ARRAY[0] END,
  IF(p, i, j),
  IF(p, d, 0),
  IF(p, s, 'none'),
  IF(i > 0, 'positive', 'no'),
  IF(i > 0, 'no', 'negative'),
  NULLIF(n, 0),
  NULLIF(s, ''),
  NULLIF(d, 0.5),
  NULLIF(n, j),
  COALESCE(i, j, 0),
  COALESCE(d, 0),
  COALESCE(d, e),
  COALESCE(CAST(d AS DECIMAL(38, 2)), e),  -- listed: types-of-decimals; right: COALESCE(d, e)
  COALESCE(s, t, 'none'),
  COALESCE(x, i),
  COALESCE(ts, ts0),
  IFNULL(i, 0),
  IFNULL(s, 'none'),
  IFNULL(d, 0),
  IFNULL(i, big),
  GREATEST(i, j, n),
  LEAST(i, big),
  GREATEST(d, e),  -- listed: crash-of-flink
  GREATEST(d, -d),
  LEAST(x, i),
  GREATEST(s, t),
  LEAST(ts, ts6)
FROM scalars;

-- case: LIKE
SELECT id,
  s LIKE 'a%',
  s LIKE '%a%',
  s LIKE '%c',
  s LIKE 'abc',
  s LIKE '_',
  s LIKE '___',
  s LIKE '%',
  s LIKE '',
  s LIKE 'a_c',
  s LIKE 'a.c',
  s LIKE '%a%b%',
  s LIKE 'two_lines',  -- listed: underscore-and-newline; right: REGEXP(s, '(?s)^two.lines$')
  s LIKE 'two%',
  s LIKE 'na_ve%',
  s NOT LIKE '%b%',
  s LIKE '%!%' ESCAPE '!',
  s LIKE 'a!_b' ESCAPE '!',
  s LIKE 'a\_b',
  s LIKE '%\%',
  s LIKE 'back\slash',
  s LIKE '%' || t || '%',
  s LIKE t,
  s SIMILAR TO '(a|b)+c?'  -- listed: unlisted-forms
FROM scalars;
