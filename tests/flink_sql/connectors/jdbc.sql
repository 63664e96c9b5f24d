-- The connector 'jdbc'. millrace only writes these tables, so Flink reads them for both engines.

-- case: each type
-- columns in PostgreSQL: id int PRIMARY KEY, p boolean, big bigint, f real, x float8, d numeric(10, 2), s text, dt date, ts6 timestamp
CREATE TABLE copied (
  id INT, p BOOLEAN, big BIGINT, f FLOAT, x DOUBLE, d DECIMAL(10, 2), s STRING, dt DATE, ts6 TIMESTAMP(6),
  PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'jdbc', 'table-name' = 'copied');
INSERT INTO copied SELECT id, p, big, f, x, d, s, dt, ts6 FROM scalars;
SELECT * FROM copied;

-- case: groups that are updated and deleted
-- columns in PostgreSQL: customer text, product int, n bigint, total numeric(20, 2), PRIMARY KEY (customer, product)
CREATE TABLE totals (customer STRING, product INT, n BIGINT, total DECIMAL(20, 2), PRIMARY KEY (customer, product) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'table-name' = 'totals');
INSERT INTO totals SELECT customer, product, COUNT(*), SUM(price) FROM orders GROUP BY customer, product
HAVING MOD(COUNT(*), 3) <> 0;
SELECT * FROM totals;

-- case: windows' results
-- columns in PostgreSQL: opens timestamp PRIMARY KEY, n bigint
CREATE TABLE tallies (opens TIMESTAMP(3) PRIMARY KEY NOT ENFORCED, n BIGINT)
WITH ('connector' = 'jdbc', 'table-name' = 'tallies');
INSERT INTO tallies SELECT window_start, COUNT(*) FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
GROUP BY window_start, window_end;
SELECT * FROM tallies;
