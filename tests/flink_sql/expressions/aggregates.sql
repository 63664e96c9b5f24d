-- Each aggregate function, in each place where it can stand.

-- case: of every type
SELECT MOD(id, 7) AS k,
  COUNT(*),
  COUNT(1),
  COUNT(s),
  COUNT(ints),
  COUNT(DISTINCT n),
  COUNT(DISTINCT t),
  COUNT(DISTINCT p, q),  -- error
  COUNT(DISTINCT n) FILTER (WHERE p),
  COUNT(*) FILTER (WHERE p),
  SUM(ti),
  SUM(si),
  SUM(i),
  SUM(big),
  SUM(f),
  SUM(x),
  SUM(d),
  SUM(wide),
  SUM(d * e),
  SUM(DISTINCT n),
  SUM(ALL n),
  SUM(i) FILTER (WHERE id < 3),
  SUM(CASE WHEN p THEN 1 ELSE 0 END),
  AVG(ti),
  AVG(i),
  AVG(big),
  AVG(f),
  AVG(x),
  AVG(d),
  AVG(e),
  AVG(wide),
  AVG(DISTINCT n),
  AVG(d) FILTER (WHERE q),
  MIN(p),
  MIN(i),
  MIN(f),
  MIN(d),
  MIN(s),
  MIN(dt),
  MIN(ts6),
  MAX(p),
  MAX(big),
  MAX(x),
  MAX(wide),
  MAX(s),
  MAX(ts),
  MAX(ltz),
  MAX(DISTINCT i),
  STDDEV(x),
  STDDEV_POP(x),
  STDDEV_SAMP(y),
  VARIANCE(x),
  VAR_POP(y),
  VAR_SAMP(x),
  VAR_SAMP(x) FILTER (WHERE id < 9),
  VAR_POP(i),  -- listed: variance; right: VAR_POP(CAST(i AS DOUBLE))
  STDDEV_SAMP(i),  -- listed: variance; right: STDDEV_SAMP(CAST(i AS DOUBLE))
  VAR_POP(d),  -- listed: variance; right: VAR_POP(CAST(d AS DOUBLE))
  STDDEV_POP(d),  -- listed: variance; right: STDDEV_POP(CAST(d AS DOUBLE))
  FIRST_VALUE(i),
  FIRST_VALUE(s),
  FIRST_VALUE(d) FILTER (WHERE id > 30),
  LAST_VALUE(i),
  LAST_VALUE(s),
  LAST_VALUE(x),
  LAST_VALUE(ts),
  LISTAGG(t),
  LISTAGG(s),
  LISTAGG(t, ' | '),
  LISTAGG(DISTINCT CAST(n AS STRING)),  -- listed: order-in-lists; right: ARRAY_JOIN(ARRAY_SORT(ARRAY_AGG(DISTINCT CAST(n AS STRING))), ',')
  LISTAGG(t) FILTER (WHERE id < 3),
  ARRAY_AGG(i),
  ARRAY_AGG(t) FILTER (WHERE p),
  ARRAY_AGG(DISTINCT n),  -- listed: order-in-lists; right: ARRAY_SORT(ARRAY_AGG(DISTINCT n))
  ARRAY_AGG(i IGNORE NULLS),  -- listed: unlisted-forms
  ARRAY_AGG(ROW(i, t)),
  SUM(d) / COUNT(*),
  SUM(d) / SUM(e),
  SUM(d) * 1.1,
  SUM(d) + SUM(e),
  ROUND(AVG(d), 2),
  MAX(i) - MIN(i),
  CAST(SUM(i) AS DOUBLE) / COUNT(i),
  SUM(ABS(ti) * CAST(10 AS TINYINT)),  -- listed: overflow
  COLLECT(n),  -- listed: unlisted-functions
  PERCENTILE(x, 0.5),  -- listed: unlisted-functions
  JSON_ARRAYAGG(i)  -- listed: unlisted-functions
FROM scalars
GROUP BY MOD(id, 7);

-- case: in windows
SELECT CAST(window_start AS STRING) || customer AS k,
  COUNT(*),
  COUNT(qty),
  COUNT(DISTINCT qty),
  COUNT(*) FILTER (WHERE qty > 4),
  SUM(qty),
  SUM(price),
  SUM(weight),
  SUM(DISTINCT qty),
  AVG(qty),
  AVG(price),
  AVG(weight),
  MIN(qty),
  MAX(price),
  MIN(region),
  MAX(weight) FILTER (WHERE region = 'north'),
  STDDEV_POP(weight),
  VAR_SAMP(weight),
  MIN(ts),
  MAX(ts),
  FIRST_VALUE(id),  -- listed: order-in-lists
  LAST_VALUE(id),  -- listed: order-in-lists
  LISTAGG(region),  -- listed: order-in-lists
  ARRAY_AGG(qty)  -- listed: order-in-lists
FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
GROUP BY window_start, window_end, customer;

-- case: in windows, of rows that arrive in the order of their times
SELECT CAST(window_end AS STRING) || currency AS k,
  FIRST_VALUE(rate),
  LAST_VALUE(rate),
  LISTAGG(CAST(rate AS STRING), ' '),
  ARRAY_AGG(rate)
FROM TABLE(TUMBLE(TABLE quotes, DESCRIPTOR(ts), INTERVAL '3' MINUTE))
GROUP BY window_start, window_end, currency;

-- case: in overlapping windows
SELECT CAST(window_start AS STRING) || customer AS k,
  COUNT(*),
  COUNT(qty),
  COUNT(DISTINCT qty),
  COUNT(*) FILTER (WHERE qty > 4),
  SUM(qty),
  SUM(price),
  SUM(weight),
  SUM(DISTINCT qty),
  AVG(qty),
  AVG(price),
  AVG(weight),
  MIN(qty),
  MAX(price),
  MIN(region),
  MAX(weight) FILTER (WHERE region = 'north'),
  STDDEV_POP(weight),
  VAR_SAMP(weight)
FROM TABLE(HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '3' MINUTE))
GROUP BY window_start, window_end, customer;

-- case: in sessions
SELECT CAST(window_start AS STRING) || customer AS k,
  COUNT(*),
  COUNT(qty),
  COUNT(DISTINCT qty),
  COUNT(*) FILTER (WHERE qty > 4),
  SUM(qty),
  SUM(price),
  SUM(weight),
  SUM(DISTINCT qty),
  AVG(qty),
  AVG(price),
  AVG(weight),
  MIN(qty),
  MAX(price),
  MIN(region),
  MAX(weight) FILTER (WHERE region = 'north'),
  STDDEV_POP(weight),
  VAR_SAMP(weight)
FROM TABLE(SESSION(TABLE orders PARTITION BY customer, DESCRIPTOR(ts), INTERVAL '20' SECOND))
GROUP BY window_start, window_end, customer;

-- case: over rows that change
SELECT category,
  COUNT(*),
  COUNT(stock),
  COUNT(DISTINCT stock / 5),
  COUNT(*) FILTER (WHERE stock > 10),
  SUM(stock),
  SUM(cost),
  SUM(DISTINCT stock / 5),
  SUM(CAST(stock AS DOUBLE) / 4),
  AVG(stock),
  AVG(cost),
  MIN(stock),
  MAX(cost),
  MAX(CAST(version AS STRING)),
  MIN(cost) FILTER (WHERE stock > 10),
  VAR_POP(CAST(stock AS DOUBLE)),  -- listed: changing-rows
  LAST_VALUE(version),  -- listed: changing-rows
  CHAR_LENGTH(LISTAGG(CAST(version AS STRING))),  -- listed: changing-rows
  CARDINALITY(ARRAY_AGG(id))  -- listed: changing-rows
FROM products
GROUP BY category;

-- case: over a frame
SELECT id,
  COUNT(*) OVER w,
  COUNT(qty) OVER w,
  COUNT(DISTINCT qty) OVER w,
  SUM(qty) OVER w,
  SUM(price) OVER w,
  SUM(DISTINCT qty) OVER w,
  AVG(qty) OVER w,
  AVG(price) OVER w,
  AVG(weight) OVER w,
  MIN(price) OVER w,
  MAX(region) OVER w,
  MAX(ts) OVER w,
  VAR_POP(CAST(qty AS DOUBLE)) OVER w,
  FIRST_VALUE(qty) OVER w,
  LAST_VALUE(qty) OVER w,
  LISTAGG(CAST(id AS STRING)) OVER w,
  ARRAY_AGG(id) OVER w,
  price - AVG(price) OVER w
FROM orders
WINDOW w AS (PARTITION BY customer ORDER BY ts ROWS BETWEEN 3 PRECEDING AND CURRENT ROW);

-- case: over a range of time
SELECT id,
  COUNT(DISTINCT qty) OVER w,
  AVG(price) OVER w,
  MIN(region) OVER w,
  FIRST_VALUE(qty) OVER w,
  LAST_VALUE(id) OVER w,
  LISTAGG(CAST(id AS STRING)) OVER w,
  ARRAY_AGG(id) OVER w
FROM orders
WINDOW w AS (PARTITION BY customer ORDER BY ts RANGE BETWEEN INTERVAL '1' MINUTE PRECEDING AND CURRENT ROW);

-- case: over the whole history
SELECT id,
  LAG(qty) OVER w,
  LAG(region, 2) OVER w,
  LAG(qty, 1, 0) OVER w,  -- listed: default-of-lag; right: CASE WHEN COUNT(*) OVER w > 1 THEN LAG(qty) OVER w ELSE 0 END
  LAG(qty, 3, -1) OVER w,  -- listed: default-of-lag; right: CASE WHEN COUNT(*) OVER w > 3 THEN LAG(qty, 3) OVER w ELSE -1 END
  LAG(product, 2, 0) OVER w,
  LAG(price, 1, CAST(0 AS DECIMAL(8, 2))) OVER w,  -- listed: crash-of-flink
  LAG(qty, 1, product) OVER w,  -- listed: unlisted-forms
  LAG(qty, 0) OVER w,
  TIMESTAMPDIFF(SECOND, LAG(ts) OVER w, ts),
  ROW_NUMBER() OVER w,  -- listed: unlisted-forms
  COUNT(*) OVER w,
  SUM(price) OVER w,
  MIN(qty) OVER w,
  FIRST_VALUE(region) OVER w,
  LAST_VALUE(region) OVER w,
  LISTAGG(region) OVER w,
  DENSE_RANK() OVER w,  -- listed: ranks
  LEAD(qty) OVER w,  -- error
  RANK() OVER w  -- listed: ranks
FROM orders
WINDOW w AS (PARTITION BY customer ORDER BY ts);
