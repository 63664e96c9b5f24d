-- Tables, their formats, and the statements that write them.

-- case: json
SELECT * FROM orders;

-- case: csv
SELECT * FROM cells;

-- case: debezium-json with a primary key
SELECT * FROM products;

-- case: debezium-json without a primary key
SELECT * FROM stocks;

-- case: a filter of rows that change
SELECT id, stock * cost AS worth FROM products WHERE stock > 10;

-- case: rows that change, without their key
SELECT category FROM products;

-- case: computed columns
CREATE TABLE totals (
  id INT, total AS qty * price, qty INT, price DECIMAL(8, 2), customer STRING, letter AS UPPER(LEFT(customer, 1))
) WITH ('connector' = 'filesystem', 'path' = 'orders.jsonl', 'format' = 'json');
SELECT * FROM totals WHERE total > 100;

-- case: a computed event time
CREATE TABLE shifted (
  ts STRING, `at` AS TO_TIMESTAMP(ts) + INTERVAL '7' SECOND, WATERMARK FOR `at` AS `at` - INTERVAL '1' MINUTE
) WITH ('connector' = 'filesystem', 'path' = 'ticks.jsonl', 'format' = 'json');
SELECT window_start, COUNT(*) AS n FROM TUMBLE(TABLE shifted, DESCRIPTOR(`at`), INTERVAL '1' MINUTE)
GROUP BY window_start, window_end;

-- case: a watermark without a delay
CREATE TABLE ordered (rate DECIMAL(6, 4), ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
WITH ('connector' = 'filesystem', 'path' = 'quotes.jsonl', 'format' = 'json');
SELECT window_end, MAX(rate) AS top FROM TUMBLE(TABLE ordered, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
GROUP BY window_start, window_end;

-- case: a key of two columns, and comments
CREATE TABLE IF NOT EXISTS keyed (
  id INT NOT NULL COMMENT 'the tick', symbol STRING, price INT, PRIMARY KEY (id, symbol) NOT ENFORCED
) COMMENT 'all prices' WITH ('connector' = 'filesystem', 'path' = 'ticks.jsonl', 'format' = 'json');
SELECT * FROM keyed;

-- case: a key that the rows repeat
CREATE TABLE keyed (symbol STRING PRIMARY KEY NOT ENFORCED, price INT)
WITH ('connector' = 'filesystem', 'path' = 'ticks.jsonl', 'format' = 'json');
SELECT * FROM keyed;

-- case: a key on a table that only has rows added
CREATE TABLE keyed (id INT PRIMARY KEY NOT ENFORCED, symbol STRING)
WITH ('connector' = 'filesystem', 'path' = 'ticks.jsonl', 'format' = 'json');
SELECT symbol, COUNT(*) AS n FROM keyed GROUP BY symbol;

-- case: fields that the records lack
CREATE TABLE sparse (id INT, absent STRING, point ROW<b STRING, absent INT>)
WITH ('connector' = 'filesystem', 'path' = 'scalars.jsonl', 'format' = 'json');
SELECT * FROM sparse;

-- case: fields that are declared as strings
CREATE TABLE texts (id STRING, p STRING, big STRING, ints STRING)
WITH ('connector' = 'filesystem', 'path' = 'scalars.jsonl', 'format' = 'json');
SELECT * FROM texts;

-- case: strings that are declared as numbers
CREATE TABLE numerals (id BIGINT, numeral DOUBLE, e DECIMAL(6, 2))
WITH ('connector' = 'filesystem', 'path' = 'scalars.jsonl', 'format' = 'json');
SELECT * FROM numerals;

-- case: a field of the wrong type
-- error
CREATE TABLE wrong (s INT) WITH ('connector' = 'filesystem', 'path' = 'scalars.jsonl', 'format' = 'json');
SELECT * FROM wrong;

-- case: several INSERT INTO
CREATE TABLE dear (id BIGINT, price DECIMAL(10, 1))
WITH ('connector' = 'filesystem', 'path' = 'written/dear', 'format' = 'json');
CREATE TABLE tallies (`start` TIMESTAMP(3), n BIGINT)
WITH ('connector' = 'filesystem', 'path' = 'written/tallies', 'format' = 'json');
INSERT INTO dear SELECT id, price FROM orders WHERE price > 150;
INSERT INTO tallies SELECT window_start, COUNT(*) FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
GROUP BY window_start, window_end;
SELECT CAST(id AS STRING) AS k, price AS v FROM dear UNION ALL SELECT CAST(`start` AS STRING), n FROM tallies;

-- case: a statement set that writes one table twice, with lists of columns
CREATE TABLE ledger (id INT, debit DECIMAL(8, 2), credit DECIMAL(8, 2))
WITH ('connector' = 'filesystem', 'path' = 'written/ledger', 'format' = 'json');
EXECUTE STATEMENT SET BEGIN INSERT INTO ledger (debit, id) SELECT price, id FROM orders; INSERT INTO ledger (id, credit)
SELECT id, amount FROM payments; END;
SELECT * FROM ledger;

-- case: each type, written as json and read again
CREATE TABLE copied (
  p BOOLEAN, big BIGINT, f FLOAT, x DOUBLE, wide DECIMAL(38, 18), s STRING, bin BYTES, dt DATE, ts6 TIMESTAMP(6),
  ltz TIMESTAMP_LTZ(3), ints ARRAY<INT>, counts MAP<STRING, INT>, point ROW<a INT, b STRING, inside ROW<c DOUBLE>>
) WITH (
  'connector' = 'filesystem', 'path' = 'written/copied', 'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601'
);
INSERT INTO copied SELECT p, big, f, x, wide, s, bin, dt, ts6, ltz, ints, counts, point FROM scalars;
SELECT * FROM copied;

-- case: each type, written as csv and read again
CREATE TABLE copied (
  id INT, p BOOLEAN, i INT, x DOUBLE, d DECIMAL(10, 2), s STRING, dt DATE, ts TIMESTAMP(3), ltz TIMESTAMP_LTZ(3)
) WITH ('connector' = 'filesystem', 'path' = 'written/copied', 'format' = 'csv');
INSERT INTO copied SELECT * FROM cells WHERE p IS NOT NULL AND i + x + d IS NOT NULL AND dt IS NOT NULL
AND ts IS NOT NULL AND ltz IS NOT NULL;
SELECT * FROM copied;

-- case: settings that leave a replay's rows as they are
SET 'table.exec.state.ttl' = '7 d';
SET 'table.exec.source.idle-timeout' = '1 h';
SET 'table.optimizer.distinct-agg.split.enabled' = 'true';
SELECT customer, COUNT(DISTINCT product) AS kinds FROM orders GROUP BY customer;

-- case: a null in a column that is NOT NULL
-- error
CREATE TABLE copied (qty INT NOT NULL) WITH ('connector' = 'filesystem', 'path' = 'written/copied', 'format' = 'json');
INSERT INTO copied SELECT qty FROM orders;
SELECT * FROM copied;

-- case: rows that change, written to a table that only has rows added
-- listed: final-rows-in-files
CREATE TABLE copied (symbol STRING, n BIGINT) WITH ('connector' = 'filesystem', 'path' = 'written/copied', 'format' = 'json');
INSERT INTO copied SELECT symbol, COUNT(*) FROM ticks GROUP BY symbol;
SELECT * FROM copied;

-- case: a key that the written rows repeat
-- listed: repeated-keys; right: SELECT * FROM keyed => SELECT symbol, LAST_VALUE(price) FROM ticks GROUP BY symbol
CREATE TABLE keyed (symbol STRING PRIMARY KEY NOT ENFORCED, price INT)
WITH ('connector' = 'filesystem', 'path' = 'written/keyed', 'format' = 'json');
INSERT INTO keyed SELECT symbol, price FROM ticks;
SELECT * FROM keyed;

-- case: objects that are declared as strings
CREATE TABLE texts (id INT, point STRING, counts STRING, words ARRAY<STRING>, ints ARRAY<STRING>)
WITH ('connector' = 'filesystem', 'path' = 'scalars.jsonl', 'format' = 'json');
SELECT * FROM texts;

-- case: a literal for null in a file that is written
-- listed: options-of-files
CREATE TABLE copied (id INT, s STRING)
WITH ('connector' = 'filesystem', 'path' = 'written/copied', 'format' = 'csv', 'csv.null-literal' = 'n/a');
INSERT INTO copied SELECT id, s FROM cells;
SELECT * FROM copied;

-- case: debezium-json in Kafka Connect's wrapper
CREATE TABLE wrapped (id INT, stock INT) WITH (
  'connector' = 'filesystem', 'path' = 'envelopes.jsonl', 'format' = 'debezium-json', 'debezium-json.schema-include' = 'true'
);
SELECT * FROM wrapped;

-- case: csv with a delimiter of its own
-- listed: options-of-files
CREATE TABLE whole (line STRING, absent STRING)
WITH ('connector' = 'filesystem', 'path' = 'loose.csv', 'format' = 'csv', 'csv.field-delimiter' = 'T');
SELECT * FROM whole;
