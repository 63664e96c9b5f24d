-- Regular, interval, window and temporal joins.

-- case: regular, INNER
SELECT o.id, p.id AS payment, o.price - p.amount AS owed
FROM orders o INNER JOIN payments p ON o.id = p.order_id;

-- case: regular, LEFT
SELECT o.id, p.id AS payment, o.price - p.amount AS owed
FROM orders o LEFT JOIN payments p ON o.id = p.order_id;

-- case: regular, RIGHT
SELECT o.id, p.id AS payment, o.price - p.amount AS owed
FROM orders o RIGHT JOIN payments p ON o.id = p.order_id;

-- case: regular, FULL
SELECT o.id, p.id AS payment, o.price - p.amount AS owed
FROM orders o FULL JOIN payments p ON o.id = p.order_id;

-- case: regular, INNER, with null keys and a further condition
SELECT o.id, p.id AS payment FROM orders o INNER JOIN payments p
ON o.customer = p.customer AND o.region = p.region AND o.price > p.amount + 120 AND o.qty > 2;

-- case: regular, LEFT, with null keys and a further condition
SELECT o.id, p.id AS payment FROM orders o LEFT JOIN payments p
ON o.customer = p.customer AND o.region = p.region AND o.price > p.amount + 120 AND o.qty > 2;

-- case: regular, RIGHT, with null keys and a further condition
SELECT o.id, p.id AS payment FROM orders o RIGHT JOIN payments p
ON o.customer = p.customer AND o.region = p.region AND o.price > p.amount + 120 AND o.qty > 2;

-- case: regular, FULL, with null keys and a further condition
SELECT o.id, p.id AS payment FROM orders o FULL JOIN payments p
ON o.customer = p.customer AND o.region = p.region AND o.price > p.amount + 120 AND o.qty > 2;

-- case: regular, INNER, of rows that change
SELECT o.product, o.n, p.id, p.stock FROM (SELECT product, COUNT(*) AS n FROM orders GROUP BY product) o
INNER JOIN products p ON o.product = p.id AND o.n > p.stock;

-- case: regular, LEFT, of rows that change
SELECT o.product, o.n, p.id, p.stock FROM (SELECT product, COUNT(*) AS n FROM orders GROUP BY product) o
LEFT JOIN products p ON o.product = p.id AND o.n > p.stock;

-- case: regular, RIGHT, of rows that change
SELECT o.product, o.n, p.id, p.stock FROM (SELECT product, COUNT(*) AS n FROM orders GROUP BY product) o
RIGHT JOIN products p ON o.product = p.id AND o.n > p.stock;

-- case: regular, FULL, of rows that change
SELECT o.product, o.n, p.id, p.stock FROM (SELECT product, COUNT(*) AS n FROM orders GROUP BY product) o
FULL JOIN products p ON o.product = p.id AND o.n > p.stock;

-- case: regular, of repeated rows that change
SELECT a.category, b.stock FROM (SELECT category FROM stocks) a FULL JOIN stocks b ON a.category = b.category;

-- case: regular, with a WHERE that finds the rows without a match
SELECT o.id FROM orders o LEFT JOIN payments p ON o.id = p.order_id WHERE p.id IS NULL AND o.qty > 2;

-- case: regular, with nulls that match
SELECT o.id, p.id AS payment FROM orders o JOIN payments p ON o.id = p.order_id AND o.region IS NOT DISTINCT FROM p.region;

-- case: regular, with keys of different types
SELECT o.id, t.id AS tick FROM orders o JOIN ticks t ON ROUND(o.price) = t.price AND CAST(o.qty AS BIGINT) = MOD(t.id, 9);

-- case: regular, with USING
SELECT * FROM (SELECT id, qty FROM orders WHERE qty > 4) FULL JOIN (SELECT id, amount FROM payments) USING (id);

-- case: regular, without an equality
SELECT a.id, b.id AS dearer FROM products a JOIN products b ON a.cost < b.cost;

-- case: regular, CROSS
SELECT id, total FROM products CROSS JOIN (SELECT SUM(stock) AS total FROM products);

-- case: regular, of three tables, and groups
SELECT g.category, COUNT(p.id) AS paid, SUM(o.qty * g.cost) AS cost
FROM orders o LEFT JOIN products g ON o.product = g.id LEFT JOIN payments p ON p.order_id = o.id GROUP BY g.category;

-- case: interval, INNER
SELECT o.id, p.id AS payment FROM orders o INNER JOIN payments p
ON o.customer = p.customer AND p.ts BETWEEN o.ts - INTERVAL '3' SECOND AND o.ts + INTERVAL '10' SECOND;

-- case: interval, LEFT
SELECT o.id, p.id AS payment FROM orders o LEFT JOIN payments p
ON o.customer = p.customer AND p.ts BETWEEN o.ts - INTERVAL '3' SECOND AND o.ts + INTERVAL '10' SECOND;

-- case: interval, RIGHT
SELECT o.id, p.id AS payment FROM orders o RIGHT JOIN payments p
ON o.customer = p.customer AND p.ts BETWEEN o.ts - INTERVAL '3' SECOND AND o.ts + INTERVAL '10' SECOND;

-- case: interval, FULL
SELECT o.id, p.id AS payment FROM orders o FULL JOIN payments p
ON o.customer = p.customer AND p.ts BETWEEN o.ts - INTERVAL '3' SECOND AND o.ts + INTERVAL '10' SECOND;

-- case: interval, LEFT, with open bounds, null keys and a further condition
SELECT o.id, p.id AS payment FROM orders o LEFT JOIN payments p
ON o.region = p.region AND p.ts > o.ts AND p.ts < o.ts + INTERVAL '20' SECOND AND p.amount < o.price AND o.qty > 2;

-- case: interval, FULL, with open bounds, null keys and a further condition
SELECT o.id, p.id AS payment FROM orders o FULL JOIN payments p
ON o.region = p.region AND p.ts > o.ts AND p.ts < o.ts + INTERVAL '20' SECOND AND p.amount < o.price AND o.qty > 2;

-- case: interval, in WHERE and wholly in the past
SELECT o.id, p.id AS payment FROM orders o, payments p
WHERE o.customer = p.customer AND p.ts >= o.ts - INTERVAL '1' MINUTE AND p.ts + INTERVAL '30' SECOND <= o.ts;

-- case: interval, of equal times
SELECT o.id, t.id AS tick FROM orders o JOIN ticks t ON MOD(o.id, 2) = MOD(t.id, 2) AND o.ts = t.ts;

-- case: interval, of a table with itself
SELECT a.id, b.id AS later FROM ticks a JOIN ticks b
ON a.symbol = b.symbol AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '5' SECOND AND b.price > a.price;

-- case: interval, and then a window
CREATE VIEW paid AS SELECT o.ts, o.customer, p.amount AS price FROM orders o JOIN payments p
ON o.customer = p.customer AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '30' SECOND;
SELECT window_start, window_end, window_time, customer, COUNT(*) AS n, SUM(price) AS total
FROM TUMBLE(TABLE paid, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
GROUP BY window_start, window_end, window_time, customer;

-- case: window, INNER
SELECT o.id, p.id AS payment, COALESCE(o.window_end, p.window_end) AS closes
FROM (SELECT * FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '20' SECOND)) o
INNER JOIN (SELECT * FROM TUMBLE(TABLE payments, DESCRIPTOR(ts), INTERVAL '20' SECOND)) p
ON o.window_start = p.window_start AND o.window_end = p.window_end AND o.region = p.region;

-- case: window, LEFT
SELECT o.id, p.id AS payment, COALESCE(o.window_end, p.window_end) AS closes
FROM (SELECT * FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '20' SECOND)) o
LEFT JOIN (SELECT * FROM TUMBLE(TABLE payments, DESCRIPTOR(ts), INTERVAL '20' SECOND)) p
ON o.window_start = p.window_start AND o.window_end = p.window_end AND o.region = p.region;

-- case: window, RIGHT
SELECT o.id, p.id AS payment, COALESCE(o.window_end, p.window_end) AS closes
FROM (SELECT * FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '20' SECOND)) o
RIGHT JOIN (SELECT * FROM TUMBLE(TABLE payments, DESCRIPTOR(ts), INTERVAL '20' SECOND)) p
ON o.window_start = p.window_start AND o.window_end = p.window_end AND o.region = p.region;

-- case: window, FULL
SELECT o.id, p.id AS payment, COALESCE(o.window_end, p.window_end) AS closes
FROM (SELECT * FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '20' SECOND)) o
FULL JOIN (SELECT * FROM TUMBLE(TABLE payments, DESCRIPTOR(ts), INTERVAL '20' SECOND)) p
ON o.window_start = p.window_start AND o.window_end = p.window_end AND o.region = p.region;

-- case: window, FULL, of HOP with a further condition
SELECT o.id, p.id AS payment, COALESCE(o.window_end, p.window_end) AS closes
FROM (SELECT * FROM HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '30' SECOND)) o
FULL JOIN (SELECT * FROM HOP(TABLE payments, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '30' SECOND)) p
ON o.window_start = p.window_start AND o.window_end = p.window_end AND o.customer = p.customer AND o.price > p.amount;

-- case: window, LEFT, of CUMULATE
SELECT o.id, p.id AS payment, COALESCE(o.window_end, p.window_end) AS closes
FROM (SELECT * FROM CUMULATE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '30' SECOND)) o
LEFT JOIN (SELECT * FROM CUMULATE(TABLE payments, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '30' SECOND)) p
ON o.window_start = p.window_start AND o.window_end = p.window_end AND o.customer = p.customer;

-- case: window, of windows' results
SELECT o.window_start, o.n, p.n AS paid FROM (
  SELECT window_start, window_end, COUNT(*) AS n FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' SECOND)
  GROUP BY window_start, window_end
) o LEFT JOIN (
  SELECT window_start, window_end, COUNT(*) AS n FROM TUMBLE(TABLE payments, DESCRIPTOR(ts), INTERVAL '10' SECOND)
  GROUP BY window_start, window_end
) p ON o.window_start = p.window_start AND o.window_end = p.window_end;

-- case: temporal, INNER
SELECT o.id, o.price * r.rate AS converted, r.ts AS since
FROM orders o INNER JOIN rates FOR SYSTEM_TIME AS OF o.ts AS r ON o.currency = r.currency;

-- case: temporal, INNER, with a further condition
SELECT o.id, r.rate FROM orders o INNER JOIN rates FOR SYSTEM_TIME AS OF o.ts AS r ON o.currency = r.currency AND r.rate * 3 < o.qty;

-- case: temporal, LEFT
SELECT o.id, o.price * r.rate AS converted, r.ts AS since
FROM orders o LEFT JOIN rates FOR SYSTEM_TIME AS OF o.ts AS r ON o.currency = r.currency;

-- case: temporal, LEFT, with a further condition
SELECT o.id, r.rate FROM orders o LEFT JOIN rates FOR SYSTEM_TIME AS OF o.ts AS r ON o.currency = r.currency AND r.rate * 3 < o.qty;

-- case: temporal, with a view of the latest rows
CREATE VIEW latest AS SELECT currency, rate, ts FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY currency ORDER BY ts DESC) AS n FROM quotes
) WHERE n = 1;
SELECT o.id, r.rate FROM orders o LEFT JOIN latest FOR SYSTEM_TIME AS OF o.ts AS r ON o.currency = r.currency;

-- case: temporal, with a WHERE on the version
SELECT o.id, r.rate FROM orders o JOIN rates FOR SYSTEM_TIME AS OF o.ts AS r ON o.currency = r.currency WHERE r.rate > 1.5;

-- case: temporal, and then a window
CREATE VIEW converted AS SELECT o.ts, o.customer, o.price * r.rate AS price
FROM orders o JOIN rates FOR SYSTEM_TIME AS OF o.ts AS r ON o.currency = r.currency;
SELECT window_start, window_end, window_time, customer, COUNT(*) AS n, SUM(price) AS total
FROM TUMBLE(TABLE converted, DESCRIPTOR(ts), INTERVAL '2' MINUTE)
GROUP BY window_start, window_end, window_time, customer;
