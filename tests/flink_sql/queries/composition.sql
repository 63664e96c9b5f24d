-- Views, WITH, subqueries, UNION ALL and UNNEST.

-- case: views of views
CREATE VIEW totals (buyer, total) AS SELECT customer, qty * price FROM orders;
CREATE TEMPORARY VIEW spenders AS SELECT buyer, SUM(total) AS spent FROM totals GROUP BY buyer;
SELECT * FROM spenders WHERE spent > 1000;

-- case: a view that is read twice
CREATE VIEW counts AS SELECT customer, region, COUNT(*) AS n FROM orders GROUP BY customer, region;
SELECT a.customer, a.region, b.region AS other FROM counts a JOIN counts b ON a.customer = b.customer AND a.n > b.n;

-- case: WITH
WITH bulk AS (SELECT * FROM orders WHERE qty > 5), sums (who, n) AS (SELECT customer, SUM(qty) FROM bulk GROUP BY customer)
SELECT id, n FROM bulk, sums WHERE customer = who;

-- case: nested subqueries
SELECT t.*, twice + 1 FROM (SELECT id, q * 2 AS twice FROM (SELECT id, qty FROM orders) AS u (id, q) WHERE q > 2) AS t;

-- case: the names of columns
SELECT id, o.qty, id + 1, qty AS `two words`, price cost, o.id FROM orders o;

-- case: IN a subquery
SELECT id FROM orders WHERE product IN (SELECT id FROM products WHERE stock > 10);

-- case: IN a subquery with repeated values and nulls
SELECT id FROM orders WHERE region IN (SELECT region FROM payments) AND qty > 3;

-- case: NOT IN a subquery
-- listed: subqueries
SELECT id FROM orders WHERE product NOT IN (SELECT id FROM products);

-- case: NOT IN a subquery with nulls
-- listed: subqueries
SELECT COUNT(*) AS n FROM (
  SELECT id FROM orders WHERE region NOT IN (SELECT region FROM payments) UNION ALL SELECT id FROM ticks
);

-- case: EXISTS
-- listed: subqueries
SELECT id FROM orders o WHERE EXISTS (SELECT * FROM payments p WHERE p.order_id = o.id);

-- case: a scalar subquery
-- listed: subqueries
SELECT id FROM orders WHERE qty = (SELECT MAX(qty) FROM orders);

-- case: UNION ALL of different types
SELECT id, price, 'order' AS kind FROM orders UNION ALL SELECT id, amount * 2, 'payment' FROM payments
UNION ALL SELECT id, price, symbol FROM ticks;

-- case: UNION ALL of rows that change and rows that do not
SELECT customer, COUNT(*) AS n FROM orders GROUP BY customer UNION ALL SELECT category, stock FROM products
UNION ALL SELECT symbol, price FROM ticks;

-- case: a window over UNION ALL
CREATE VIEW moves AS SELECT ts, customer, price FROM orders UNION ALL SELECT ts, customer, -amount FROM payments;
SELECT window_start, customer, SUM(price) AS owed FROM TUMBLE(TABLE moves, DESCRIPTOR(ts), INTERVAL '2' MINUTE)
GROUP BY window_start, window_end, customer;

-- case: UNION
SELECT customer, region FROM orders UNION SELECT customer, region FROM payments;

-- case: EXCEPT
-- listed: subqueries
SELECT customer FROM orders EXCEPT SELECT customer FROM payments;

-- case: VALUES
-- listed: constant-tables
SELECT * FROM (VALUES (1, 'a'), (2, 'b')) AS t (n, s);

-- case: a hint
-- listed: hints
SELECT /*+ STATE_TTL('orders' = '1d') */ customer, COUNT(*) AS n FROM orders GROUP BY customer;

-- case: UNNEST of an array
SELECT id, tag FROM orders CROSS JOIN UNNEST(tags) AS t (tag);

-- case: UNNEST of rows
SELECT id, sku, units * price AS total FROM orders, UNNEST(lines) AS l (sku, units) WHERE units > 1;

-- case: UNNEST of a map
SELECT id, k, v FROM orders CROSS JOIN UNNEST(extras) AS e (k, v);

-- case: UNNEST with ordinality
SELECT id, tag, place FROM orders CROSS JOIN UNNEST(tags) WITH ORDINALITY AS t (tag, place);

-- case: UNNEST in a left join
SELECT id, tag FROM orders LEFT JOIN UNNEST(tags) AS t (tag) ON TRUE;

-- case: UNNEST twice, and groups
SELECT tag, sku, SUM(units) AS units FROM orders, UNNEST(tags) AS t (tag), UNNEST(lines) AS l (sku, units)
GROUP BY tag, sku;

-- case: UNNEST of rows that change
SELECT id, n FROM products CROSS JOIN UNNEST(ARRAY[stock, version]) AS t (n);

-- case: a window after UNNEST
CREATE VIEW tagged AS SELECT ts, tag FROM orders CROSS JOIN UNNEST(tags) AS t (tag);
SELECT window_end, tag, COUNT(*) AS n FROM TUMBLE(TABLE tagged, DESCRIPTOR(ts), INTERVAL '5' MINUTE)
GROUP BY window_start, window_end, tag;
