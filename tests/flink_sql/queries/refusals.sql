-- What docs/sql-differences.md says is refused, if no other file has it. Flink runs each of these.

-- case: PROCTIME
-- listed: clock-and-chance
SELECT id, PROCTIME() AS seen FROM ticks;

-- case: NOW
-- listed: clock-and-chance
SELECT id FROM ticks WHERE ts <> NOW();

-- case: CURRENT_TIMESTAMP
-- listed: clock-and-chance
SELECT id FROM ticks WHERE ts <> CURRENT_TIMESTAMP;

-- case: RAND
-- listed: clock-and-chance
SELECT id FROM ticks WHERE RAND() < 2;

-- case: UUID
-- listed: clock-and-chance
SELECT CHAR_LENGTH(UUID()) AS n FROM ticks;

-- case: CREATE TABLE LIKE
-- listed: statements
CREATE TABLE copied LIKE ticks;
SELECT * FROM copied;

-- case: CREATE TABLE AS
-- listed: statements
CREATE TABLE copied WITH ('connector' = 'filesystem', 'path' = 'written/copied', 'format' = 'json') AS SELECT id FROM ticks;
SELECT * FROM copied;

-- case: PARTITIONED BY
-- listed: statements
CREATE TABLE copied (id INT, symbol STRING) PARTITIONED BY (symbol)
WITH ('connector' = 'filesystem', 'path' = 'written/copied', 'format' = 'json');
INSERT INTO copied SELECT id, symbol FROM ticks;
SELECT * FROM copied;

-- case: a catalog
-- listed: statements
CREATE CATALOG shop WITH ('type' = 'generic_in_memory');
SELECT id FROM ticks;

-- case: EXPLAIN
-- listed: statements
EXPLAIN SELECT id FROM ticks;

-- case: GROUPING SETS
-- listed: grouping-sets
SELECT customer, region, COUNT(*) AS n FROM orders GROUP BY GROUPING SETS ((customer), (region));

-- case: CUBE
-- listed: grouping-sets
SELECT customer, region, COUNT(*) AS n FROM orders GROUP BY CUBE (customer, region);

-- case: INTERSECT
-- listed: subqueries
SELECT customer FROM orders INTERSECT SELECT customer FROM payments;

-- case: SELECT without FROM
-- listed: constant-tables
SELECT 1 AS n;

-- case: ignore-parse-errors
-- listed: parse-errors
CREATE TABLE wrong (id INT, s INT)
WITH ('connector' = 'filesystem', 'path' = 'scalars.jsonl', 'format' = 'json', 'json.ignore-parse-errors' = 'true');
SELECT * FROM wrong;

-- case: writing debezium-json
-- listed: writing
CREATE TABLE copied (id INT, stock INT) WITH ('connector' = 'filesystem', 'path' = 'written/copied', 'format' = 'debezium-json');
INSERT INTO copied SELECT id, stock FROM products;
SELECT * FROM copied;

-- case: DROP
-- listed: statements
CREATE VIEW unused AS SELECT id FROM ticks;
DROP VIEW unused;
SELECT id FROM ticks;

-- case: datagen
-- listed: connectors
CREATE TABLE made (n INT) WITH ('connector' = 'datagen', 'number-of-rows' = '3');
SELECT COUNT(*) AS n FROM made;

-- case: blackhole
-- listed: connectors
CREATE TABLE nowhere (id INT) WITH ('connector' = 'blackhole');
INSERT INTO nowhere SELECT id FROM ticks;
SELECT id FROM ticks;
