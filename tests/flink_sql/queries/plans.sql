-- Queries whose rows would change if a planner moved a filter too far, or dropped a column that it needs.

-- case: a join of which no column is used
SELECT COUNT(*) AS n FROM orders o JOIN payments p ON o.customer = p.customer;

-- case: an outer join of which one side's columns are not used
SELECT o.id FROM orders o LEFT JOIN products p ON o.qty = p.stock;

-- case: a CROSS JOIN of which no column is used
SELECT COUNT(*) AS n FROM products, quotes;

-- case: groups of which no column is used
SELECT COUNT(*) AS n FROM (SELECT customer, product, SUM(qty) AS qty FROM orders GROUP BY customer, product);

-- case: DISTINCT of which one column is used
SELECT customer FROM (SELECT DISTINCT customer, region FROM orders);

-- case: UNION of which no column is used
SELECT COUNT(*) AS n FROM (SELECT customer, region FROM orders UNION SELECT customer, region FROM payments);

-- case: UNNEST whose column is not used
SELECT id FROM orders CROSS JOIN UNNEST(tags) AS t (tag);

-- case: a ranking of which no column is used
SELECT COUNT(*) AS n FROM (SELECT ROW_NUMBER() OVER (PARTITION BY product ORDER BY price, id) AS place FROM orders)
WHERE place <= 2;

-- case: matches of which no column is used
SELECT COUNT(*) AS n FROM ticks MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts MEASURES A.id AS a PATTERN (A B) DEFINE B AS B.price > A.price
);

-- case: a condition on the kept side of a LEFT JOIN
SELECT o.id, p.id AS payment FROM orders o LEFT JOIN payments p ON o.id = p.order_id AND o.qty > 4;

-- case: a condition on each side of a FULL JOIN
SELECT o.id, p.id AS payment FROM orders o FULL JOIN payments p ON o.id = p.order_id AND o.qty > 4 AND p.amount > 90;

-- case: a condition that is never true
SELECT o.id, p.id AS payment FROM orders o LEFT JOIN payments p ON o.id = p.order_id AND 1 = 0;

-- case: WHERE that is true for the padded rows of a FULL JOIN
SELECT o.id, p.id AS payment FROM orders o FULL JOIN payments p ON o.id = p.order_id
WHERE COALESCE(o.qty, 9) > 4 AND (p.amount > 90 OR p.amount IS NULL);

-- case: WHERE with an equality of both sides of a LEFT JOIN
SELECT o.id, p.id AS payment FROM orders o LEFT JOIN payments p ON o.id = p.order_id WHERE o.region = p.region;

-- case: constants and COALESCE on the padded side
SELECT o.id, p.seen, p.region FROM orders o
LEFT JOIN (SELECT order_id, 1 AS seen, COALESCE(region, 'none') AS region FROM payments) p ON o.id = p.order_id;

-- case: a join on either of two keys
SELECT a.id, b.id AS other FROM products a LEFT JOIN products b ON a.stock = b.id OR a.id = b.stock;

-- case: three FULL JOINs
SELECT a.id, b.id AS b, c.id AS c FROM products a FULL JOIN stocks b ON a.stock = b.id FULL JOIN products c ON b.stock = c.id;

-- case: groups of an outer join, joined again
SELECT g.category, g.n, p.id FROM (
  SELECT category, COUNT(o.id) AS n, MIN(o.qty) AS fewest FROM orders o RIGHT JOIN products p ON o.product = p.id GROUP BY category
) g LEFT JOIN products p ON g.category = p.category AND p.stock > g.fewest + 10;

-- case: a filter of a group's key and of its aggregate
SELECT * FROM (SELECT region, product, SUM(qty) AS qty FROM orders GROUP BY region, product)
WHERE (region IS NULL OR region = 'west') AND qty > 12;

-- case: a filter after LIMIT
SELECT id FROM (SELECT id, qty FROM orders ORDER BY price DESC, id LIMIT 20) WHERE qty > 4;

-- case: a filter after the first row of each key
SELECT id FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY product ORDER BY ts) AS place FROM orders)
WHERE place = 1 AND qty > 4;

-- case: a filter after the last row of each key
SELECT id FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY product ORDER BY ts DESC) AS place FROM orders)
WHERE place = 1 AND qty > 4;

-- case: a filter after OVER
SELECT id, n FROM (SELECT id, qty, COUNT(*) OVER (PARTITION BY customer ORDER BY ts) AS n FROM orders) WHERE qty > 7;

-- case: a filter after UNNEST in a left join
SELECT id FROM orders LEFT JOIN UNNEST(tags) AS t (tag) ON TRUE WHERE tag IS NULL;

-- case: a filter of the padded rows of an interval join
SELECT o.id FROM orders o LEFT JOIN payments p
ON o.customer = p.customer AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '10' SECOND WHERE p.id IS NULL;

-- case: a filter that guards a division in an outer query
SELECT id, i / n AS share FROM (SELECT * FROM scalars WHERE n <> 0) WHERE i / n > 3;

-- case: a failing column that is not used
SELECT id FROM (SELECT id, i / n AS share, CAST(s AS INT) AS parsed FROM scalars);

-- case: a view whose readers have different filters and columns
CREATE VIEW priced AS SELECT id, customer, region, qty * price AS total FROM orders;
SELECT customer AS k, total FROM priced WHERE total > 900 UNION ALL SELECT region, id FROM priced WHERE id < 9;

-- case: an alias that hides a column
SELECT qty + 1 AS qty, SUM(product) AS product FROM orders WHERE qty > 3 GROUP BY qty HAVING qty < 8 AND MAX(product) > 3;

-- case: HAVING without GROUP BY
SELECT SUM(qty) AS qty FROM orders HAVING COUNT(*) > 3;

-- case: ORDER BY an alias, a position and a column that is not selected
SELECT qty AS product, region FROM orders ORDER BY product DESC, 2, id LIMIT 30;

-- case: IN a subquery of groups, on rows that change
SELECT id FROM products WHERE stock IN (SELECT COUNT(*) FROM orders GROUP BY product, region);

-- case: IN two subqueries of different types
SELECT id FROM orders WHERE qty IN (SELECT CAST(stock AS BIGINT) FROM products) AND id IN (SELECT order_id FROM payments);

-- case: top N of a join of rows that change
SELECT id, product, place FROM (
  SELECT o.id, o.product, ROW_NUMBER() OVER (PARTITION BY p.category ORDER BY o.qty * p.cost DESC, o.id) AS place
  FROM orders o LEFT JOIN products p ON o.product = p.id
) WHERE place <= 3;

-- case: top N of a top N
SELECT id, overall FROM (
  SELECT id, ROW_NUMBER() OVER (ORDER BY weight DESC, id) AS overall
  FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY product ORDER BY price DESC, id) AS place FROM orders) WHERE place <= 2
) WHERE overall <= 5;

-- case: two interval joins
SELECT o.id, p.id AS payment, t.id AS tick FROM orders o
JOIN payments p ON o.customer = p.customer AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '20' SECOND
LEFT JOIN ticks t ON t.price = o.qty AND t.ts BETWEEN o.ts - INTERVAL '20' SECOND AND o.ts;

-- case: an interval join, and then a window by the other side's time
CREATE VIEW paid AS SELECT p.ts, o.qty FROM orders o JOIN payments p
ON o.customer = p.customer AND p.ts BETWEEN o.ts - INTERVAL '40' SECOND AND o.ts + INTERVAL '30' SECOND;
SELECT window_end, SUM(qty) AS qty FROM TUMBLE(TABLE paid, DESCRIPTOR(ts), INTERVAL '10' SECOND)
GROUP BY window_start, window_end;

-- case: an outer interval join, and then a window
CREATE VIEW paid AS SELECT o.ts, p.amount FROM orders o LEFT JOIN payments p
ON o.customer = p.customer AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '30' SECOND;
SELECT window_end, COUNT(*) AS n, COUNT(amount) AS paid FROM TUMBLE(TABLE paid, DESCRIPTOR(ts), INTERVAL '10' SECOND)
GROUP BY window_start, window_end;

-- case: an interval join of windows' results with rows
CREATE VIEW totals AS SELECT window_time AS ts, customer, COUNT(*) AS n
FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE) GROUP BY window_start, window_end, window_time, customer;
SELECT p.id, t.n FROM payments p LEFT JOIN totals t
ON p.customer = t.customer AND t.ts BETWEEN p.ts - INTERVAL '1' MINUTE AND p.ts;

-- case: a temporal join of windows' results
CREATE VIEW totals AS SELECT window_time AS ts, currency, SUM(price) AS total
FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE) GROUP BY window_start, window_end, window_time, currency;
SELECT t.ts, t.total * r.rate AS converted FROM totals t JOIN rates FOR SYSTEM_TIME AS OF t.ts AS r ON t.currency = r.currency;

-- case: two temporal joins
SELECT o.id, a.rate / b.rate AS in_euros FROM (SELECT *, CAST('EUR' AS STRING) || LEFT(customer, 0) AS home FROM orders) o
JOIN rates FOR SYSTEM_TIME AS OF o.ts AS a ON o.currency = a.currency
LEFT JOIN rates FOR SYSTEM_TIME AS OF o.ts AS b ON o.home = b.currency;

-- case: a window after the first row of each key
CREATE VIEW firsts AS SELECT ts, qty FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY customer, product ORDER BY ts) AS place FROM orders
) WHERE place = 1;
SELECT window_end, SUM(qty) AS qty FROM TUMBLE(TABLE firsts, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
GROUP BY window_start, window_end;

-- case: a pattern over windows' results
CREATE VIEW totals AS SELECT window_time AS ts, symbol, SUM(price) AS total
FROM TUMBLE(TABLE ticks, DESCRIPTOR(ts), INTERVAL '30' SECOND) GROUP BY window_start, window_end, window_time, symbol;
SELECT * FROM totals MATCH_RECOGNIZE (
  PARTITION BY symbol ORDER BY ts MEASURES A.ts AS began, SUM(B.total) AS risen
  PATTERN (A B+ C) DEFINE B AS B.total > A.total, C AS C.total <= A.total
);

-- case: a window whose key and aggregate use its bounds
SELECT window_end, ts < window_start + INTERVAL '30' SECOND AS early, MAX(TIMESTAMPDIFF(SECOND, ts, window_end)) AS longest
FROM HOP(TABLE ticks, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE)
GROUP BY window_start, window_end, ts < window_start + INTERVAL '30' SECOND;

-- case: a filter of the rows of SESSION's table
CREATE VIEW bulk AS SELECT * FROM orders WHERE qty > 4;
SELECT window_start, window_end, region, COUNT(*) AS n
FROM SESSION(TABLE bulk PARTITION BY region, DESCRIPTOR(ts), INTERVAL '15' SECOND) GROUP BY window_start, window_end, region;

-- case: a window over the older form's results
SELECT TUMBLE_END(rt, INTERVAL '3' MINUTE) AS closes, MAX(n) AS most FROM (
  SELECT TUMBLE_ROWTIME(ts, INTERVAL '30' SECOND) AS rt, COUNT(*) AS n FROM ticks GROUP BY symbol, TUMBLE(ts, INTERVAL '30' SECOND)
) GROUP BY TUMBLE(rt, INTERVAL '3' MINUTE);

-- case: a number as the key of groups
-- listed: position-in-groups
SELECT SUM(qty) AS qty FROM orders GROUP BY 1;

-- case: keys of doubles, decimals and rows
SELECT x * 0 AS zero, point.inside, COUNT(*) AS n FROM scalars WHERE x > 0 GROUP BY x * 0, point.inside;

-- case: a join of decimals with different scales, and of times with different precisions
SELECT a.id, b.id AS other FROM scalars a JOIN scalars b
ON ROUND(a.d, -3) = CAST(b.n * 1000 AS DECIMAL(20, 5)) AND CAST(a.dt AS TIMESTAMP(0)) <= b.ts6;
