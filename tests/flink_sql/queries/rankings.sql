-- Top N and de-duplication by ROW_NUMBER. Each order has no ties, since Flink settles them by arrival.

-- case: top N
SELECT customer, id, price, place FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY customer ORDER BY price DESC, id) AS place
  FROM orders
) WHERE place <= 3;

-- case: top N without the number, and nulls first
SELECT region, id, price FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY region ORDER BY price, id) AS place
  FROM orders
) WHERE place < 12;

-- case: top N with NULLS LAST and no partition
SELECT id, qty, place FROM (
  SELECT *, ROW_NUMBER() OVER (ORDER BY qty ASC NULLS LAST, region DESC NULLS FIRST, id) AS place
  FROM orders
) WHERE place <= 10;

-- case: a range of places
SELECT symbol, id, place FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY symbol ORDER BY price DESC, id DESC) AS place
  FROM ticks
) WHERE place BETWEEN 3 AND 5;

-- case: one place, and a further condition
SELECT symbol, id FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY symbol ORDER BY price, id) AS place
  FROM ticks
) WHERE place = 2 AND id > 3;

-- case: top N of groups
SELECT * FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY customer ORDER BY total DESC, product) AS place
  FROM (SELECT customer, product, SUM(qty - 4) AS total FROM orders GROUP BY customer, product)
) WHERE place <= 2;

-- case: top N of rows that are deleted
SELECT * FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY category ORDER BY cost DESC, id) AS place
  FROM products
) WHERE place <= 2;

-- case: groups of a top N
SELECT customer, SUM(price) AS total FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY product ORDER BY price DESC, id) AS place
  FROM orders
) WHERE place <= 3 GROUP BY customer;

-- case: ORDER BY with LIMIT
SELECT id, price FROM orders ORDER BY price DESC, id LIMIT 7;

-- case: ORDER BY with OFFSET
-- listed: orders
SELECT id, price FROM orders ORDER BY price DESC, id OFFSET 2 ROWS FETCH NEXT 4 ROWS ONLY;

-- case: QUALIFY
SELECT id, symbol FROM ticks QUALIFY ROW_NUMBER() OVER (PARTITION BY symbol ORDER BY price, id) <= 2;

-- case: the first row of each key
SELECT id, ts FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY product, region ORDER BY ts) AS place
  FROM orders
) WHERE place = 1;

-- case: the last row of each key
SELECT id, ts, place FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY product, region ORDER BY ts DESC) AS place
  FROM orders
) WHERE place = 1;

-- case: groups of the last rows
SELECT region, COUNT(*) AS n, MAX(price) AS top FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY product ORDER BY ts DESC) AS place
  FROM orders
) WHERE place <= 1 GROUP BY region;

-- case: the last three rows of each key
SELECT id, place FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY product ORDER BY ts DESC) AS place
  FROM orders
) WHERE place <= 3;

-- case: window top N
SELECT window_start, id, place FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, region ORDER BY price DESC, id) AS place
  FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '2' MINUTE)
) WHERE place <= 2;

-- case: window top N of CUMULATE
SELECT window_end, id, place FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY price, id) AS place
  FROM CUMULATE(TABLE ticks, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '3' MINUTE)
) WHERE place BETWEEN 2 AND 3;

-- case: window top N of windows' results
CREATE VIEW counts AS SELECT window_start, window_end, product, COUNT(*) AS n
FROM HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE) GROUP BY window_start, window_end, product;
SELECT * FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY n DESC, product) AS place
  FROM counts
) WHERE place <= 3;

-- case: the first row in each window
SELECT window_start, id FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, symbol ORDER BY ts) AS place
  FROM TUMBLE(TABLE ticks, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
) WHERE place = 1;

-- case: the last row in each window
SELECT window_start, id FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, symbol ORDER BY ts DESC) AS place
  FROM HOP(TABLE ticks, DESCRIPTOR(ts), INTERVAL '30' SECOND, INTERVAL '1' MINUTE)
) WHERE place <= 1;
