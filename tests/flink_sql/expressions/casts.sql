-- Each type as it is read and written, and CAST and TRY_CAST between the types.

-- case: types
SELECT id,
  p,
  ti,
  si,
  i,
  big,
  f,
  x,
  d,
  wide,
  s,
  t,
  bin,
  dt,
  ts,
  ts0,
  ts6,
  ltz,
  ints,
  words,
  counts,
  point,
  'it''s',
  x'00ff',
  U&'\00e9',  -- listed: unlisted-forms
  TRUE,
  DATE '2026-02-28',
  TIMESTAMP '2026-02-28 01:02:03',
  TIMESTAMP '2026-02-28 01:02:03.45',
  CAST(NULL AS STRING)
FROM scalars;

-- case: types in CSV
SELECT id,
  p,
  i,
  x,
  d,
  s,
  dt,
  ts,
  ltz
FROM cells;

-- case: to strings
SELECT id,
  CAST(p AS STRING),
  CAST(i AS STRING),
  CAST(big AS VARCHAR),
  CAST(f AS STRING),
  CAST(x AS STRING),
  CAST(x * 1e20 AS STRING),
  CAST(x / 0 AS STRING),
  CAST(d AS STRING),
  CAST(wide AS STRING),
  CAST(d * 0.0000001 AS STRING),
  CAST(bin AS STRING),
  CAST(dt AS STRING),
  CAST(ts AS STRING),
  CAST(ts0 AS STRING),
  CAST(ts6 AS STRING),
  CAST(ltz AS STRING),
  CAST(ints AS STRING),
  CAST(words AS STRING),
  CAST(MAP['k', i] AS STRING),
  CAST(point AS STRING),
  CAST(ARRAY[bin] AS STRING),
  CAST(s AS VARCHAR(3)),
  CAST(s AS CHAR(5)),
  CAST(s AS CHAR),
  CAST(big AS VARCHAR(4)),
  CAST(ts AS VARCHAR(10)),
  CAST(INTERVAL '1 02:03:04.5' DAY TO SECOND AS STRING),
  CAST(INTERVAL '14' MONTH AS STRING),
  CAST(s AS BYTES),
  CAST(s AS VARBINARY(2))  -- listed: unlisted-forms
FROM scalars;

-- case: between numbers
SELECT id,
  CAST(ti AS BIGINT),
  CAST(i AS SMALLINT),
  CAST(i AS DOUBLE),
  CAST(big AS FLOAT),
  CAST(i AS DECIMAL(8, 2)),
  CAST(i AS DECIMAL),
  CAST(x AS INT),
  CAST(x AS BIGINT),
  CAST(f AS INT),
  CAST(x AS FLOAT),
  CAST(f AS DOUBLE),
  CAST(CAST(y AS FLOAT) AS DOUBLE),
  CAST(x AS DECIMAL(12, 2)),
  CAST(y AS DECIMAL(30, 25)),
  CAST(f AS DECIMAL(10, 3)),
  CAST(CAST(y AS FLOAT) AS DECIMAL(12, 10)),
  CAST(d AS INT),
  CAST(wide AS BIGINT),
  CAST(d AS DOUBLE),
  CAST(wide AS DOUBLE),
  CAST(d AS FLOAT),
  CAST(d AS DECIMAL(10, 1)),
  CAST(d AS DECIMAL(10, 0)),
  CAST(e AS NUMERIC(20, 10)),
  CAST(p AS INT),
  CAST(p AS DOUBLE),
  CAST(p AS DECIMAL(3, 1)),
  CAST(n AS BOOLEAN),
  CAST(d AS BOOLEAN),  -- listed: unlisted-forms
  CAST(2.5 AS INT),
  CAST(-2.7 AS INT),
  CAST(1.005 AS DECIMAL(4, 2))
FROM scalars;

-- case: numbers that do not fit
SELECT id,
  CAST(big AS INT),  -- listed: overflow
  CAST(i AS TINYINT),  -- listed: overflow
  CAST(x * 1e9 AS INT),  -- listed: overflow
  CAST(d AS DECIMAL(4, 2)),  -- listed: overflow
  TRY_CAST(big AS INT),  -- listed: overflow-in-try-cast; right: TRY_CAST(CAST(big AS STRING) AS INT)
  TRY_CAST(d AS DECIMAL(4, 2)),
  TRY_CAST(numeral AS TINYINT),
  TRY_CAST(numeral AS DECIMAL(4, 1))
FROM scalars;

-- case: from strings
SELECT id,
  CAST(numeral AS INT),
  CAST(numeral AS BIGINT),
  CAST(numeral AS DOUBLE),
  CAST(numeral AS FLOAT),
  CAST(numeral AS DECIMAL(10, 2)),
  CAST(CAST(ts AS STRING) AS TIMESTAMP(3)),
  CAST(CAST(ts6 AS STRING) AS TIMESTAMP(3)),
  CAST(CAST(ts6 AS STRING) AS TIMESTAMP),
  CAST(CAST(ts AS STRING) AS TIMESTAMP_LTZ(3)),
  CAST(CAST(ts AS STRING) AS DATE),
  CAST(CAST(dt AS STRING) AS DATE),
  CAST(CAST(dt AS STRING) AS TIMESTAMP(3)),
  CAST(CAST(p AS STRING) AS BOOLEAN),
  TRY_CAST(s AS INT),
  TRY_CAST(t AS INT),
  TRY_CAST(t AS DOUBLE),
  TRY_CAST(t AS DECIMAL(5, 1)),  -- listed: letters-in-decimals; right: CAST(TRY_CAST(t AS DOUBLE) AS DECIMAL(5, 1))
  TRY_CAST(TRIM(t) AS BOOLEAN),
  TRY_CAST(s AS DATE),
  TRY_CAST(s AS TIMESTAMP(3)),
  CAST(s AS INT),  -- error
  CAST(s AS DOUBLE),  -- error
  CAST(s AS BOOLEAN),  -- error
  CAST(s AS DATE),  -- error
  CAST(s AS TIMESTAMP(3))  -- error
FROM scalars;

-- case: unusual strings
SELECT id,
  TRY_CAST(' 12 ' AS INT),
  TRY_CAST('+12' AS INT),
  TRY_CAST('007' AS INT),
  TRY_CAST('12.' AS INT),
  TRY_CAST('.5' AS INT),
  TRY_CAST('1e3' AS INT),
  TRY_CAST('0x10' AS INT),
  TRY_CAST('1,000' AS INT),
  TRY_CAST('-' AS INT),
  TRY_CAST('2147483648' AS INT),
  TRY_CAST('1e3' AS DOUBLE),
  TRY_CAST(' 1.5 ' AS DOUBLE),
  TRY_CAST('1.5d' AS DOUBLE),  -- listed: unusual-text
  TRY_CAST('NaN' AS DOUBLE),
  TRY_CAST('-Infinity' AS DOUBLE),
  TRY_CAST('inf' AS DOUBLE),
  TRY_CAST('1e999' AS DOUBLE),  -- listed: unusual-text
  TRY_CAST('1.5e2' AS DECIMAL(6, 1)),
  TRY_CAST(' -.55 ' AS DECIMAL(6, 1)),
  TRY_CAST('Yes' AS BOOLEAN),
  TRY_CAST('F' AS BOOLEAN),
  TRY_CAST(' true' AS BOOLEAN),  -- listed: unusual-text
  TRY_CAST('t-rue' AS BOOLEAN),
  TRY_CAST('2026-1-5' AS DATE),
  TRY_CAST('2026-02-30' AS DATE),
  TRY_CAST('2026-02' AS DATE),  -- listed: unusual-text
  TRY_CAST('2026/02/03' AS DATE),
  TRY_CAST('2026-02-03T04:05:06' AS TIMESTAMP(3)),  -- listed: unusual-text
  TRY_CAST('2026-02-03 04:05:06Z' AS TIMESTAMP(3)),
  TRY_CAST('2026-02-03 04:05' AS TIMESTAMP(3)),  -- listed: unusual-text
  TRY_CAST('2026-2-3 4:5:6' AS TIMESTAMP(3)),
  TRY_CAST('2026-02-03 04:05:06.123456789' AS TIMESTAMP(6)),
  TRY_CAST('2026-02-30 04:05:06' AS TIMESTAMP(3)),  -- listed: unusual-text
  TRY_CAST('2026-02-03 24:00:00' AS TIMESTAMP(3))  -- listed: unusual-text
FROM scalars WHERE id = 0;

-- case: between times
SELECT id,
  CAST(ts AS DATE),
  CAST(ltz AS DATE),
  CAST(dt AS TIMESTAMP(3)),
  CAST(dt AS TIMESTAMP_LTZ(3)),
  CAST(ts6 AS TIMESTAMP(3)),
  CAST(ts6 AS TIMESTAMP(0)),
  CAST(ts AS TIMESTAMP(6)),
  CAST(ts AS TIMESTAMP_LTZ(3)),
  CAST(ts6 AS TIMESTAMP(6) WITH LOCAL TIME ZONE),
  CAST(ltz AS TIMESTAMP(3)),
  CAST(ltz AS TIMESTAMP_LTZ(0)),
  CAST(big AS TIMESTAMP(3)),  -- error
  CAST(ts AS BIGINT),  -- error
  CAST(ts AS TIME),  -- listed: types
  CAST(ts AS TIMESTAMP(9))  -- listed: types
FROM scalars;

-- case: between nested types
SELECT id,
  CAST(ints AS ARRAY<STRING>),
  CAST(ints AS ARRAY<DOUBLE>),
  CAST(counts AS MAP<STRING, BIGINT>),
  CAST(ROW(i, s) AS ROW<a BIGINT, b STRING>),
  TRY_CAST(words AS ARRAY<INT>),
  CAST(ints AS INT)  -- error
FROM scalars;
