-- GROUP BY without a window. expressions/aggregates.sql has each function.

-- case: two keys with nulls
SELECT region, currency, COUNT(*) AS n, SUM(price) AS total FROM orders GROUP BY region, currency;

-- case: an expression as the key
SELECT FLOOR(ts TO MINUTE) AS m, qty > 4 AS many, MAX(price) AS top FROM orders GROUP BY FLOOR(ts TO MINUTE), qty > 4;

-- case: keys of other types
SELECT p, MOD(d, 1) AS cents, SIGN(x) AS side, ints, COUNT(*) AS n FROM scalars GROUP BY p, MOD(d, 1), SIGN(x), ints;

-- case: no key
SELECT COUNT(*) AS n, AVG(price) AS mean, COUNT(DISTINCT customer) AS customers FROM orders;

-- case: no key and no rows
-- listed: no-rows
SELECT COUNT(*) AS n FROM orders WHERE qty > 100 UNION ALL SELECT COUNT(*) FROM ticks;

-- case: HAVING that groups enter and leave
SELECT product, COUNT(*) AS n FROM orders GROUP BY product HAVING MOD(SUM(qty), 2) = 0 AND product > 1;

-- case: DISTINCT
SELECT DISTINCT customer, region FROM orders;

-- case: DISTINCT of rows that change
SELECT DISTINCT category, stock / 10 AS tens FROM products;

-- case: FILTER and DISTINCT together
SELECT customer, COUNT(DISTINCT product) FILTER (WHERE qty > 5) AS bulk,
  COUNT(DISTINCT product) FILTER (WHERE region = 'north') AS northern, SUM(DISTINCT product) AS all_products
FROM orders GROUP BY customer;

-- case: groups of groups
SELECT n, COUNT(*) AS how_many, MIN(total) AS lowest, MAX(product) AS highest
FROM (SELECT product, COUNT(*) AS n, SUM(price) AS total FROM orders GROUP BY product) GROUP BY n;

-- case: groups that deletes make empty
SELECT stock, COUNT(*) AS n, SUM(cost) AS cost FROM stocks GROUP BY stock;

-- case: a column that is not grouped
-- error
SELECT customer, qty FROM orders GROUP BY customer;

-- case: ROLLUP
-- listed: grouping-sets
SELECT customer, region, COUNT(*) AS n FROM orders GROUP BY ROLLUP (customer, region);
