-- The tables that every case may use. inputs.py writes their files.

-- Its first rows have chosen values, and the others have random values and nulls. j, y and e are never zero.
CREATE TABLE scalars (
  id INT, p BOOLEAN, q BOOLEAN, ti TINYINT, si SMALLINT, i INT, j INT, n INT, big BIGINT, f FLOAT, x DOUBLE, y DOUBLE,
  d DECIMAL(10, 2), e DECIMAL(7, 4), wide DECIMAL(38, 18), s STRING, t VARCHAR(10), bin BYTES,
  dt DATE, ts TIMESTAMP(3), ts0 TIMESTAMP(0), ts6 TIMESTAMP(6), ltz TIMESTAMP_LTZ(3), numeral STRING, doc STRING,
  ints ARRAY<INT>, words ARRAY<STRING>, counts MAP<STRING, INT>, point ROW<a INT, b STRING, inside ROW<c DOUBLE>>
) WITH ('connector' = 'filesystem', 'path' = 'scalars.jsonl', 'format' = 'json');

CREATE TABLE cells (
  id INT, p BOOLEAN, i INT, x DOUBLE, d DECIMAL(10, 2), s STRING, dt DATE, ts TIMESTAMP(3), ltz TIMESTAMP_LTZ(3)
) WITH ('connector' = 'filesystem', 'path' = 'cells.csv', 'format' = 'csv', 'csv.null-literal' = 'n/a');

CREATE TABLE orders (
  id INT, ts TIMESTAMP(3), customer STRING, region STRING, currency STRING, product INT, qty INT, price DECIMAL(8, 2),
  weight DOUBLE, tags ARRAY<STRING>, lines ARRAY<ROW<sku STRING, units INT>>, extras MAP<STRING, INT>,
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'orders.jsonl', 'format' = 'json');

CREATE TABLE payments (
  id INT, ts TIMESTAMP(3), order_id INT, customer STRING, region STRING, amount DECIMAL(8, 2),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'payments.jsonl', 'format' = 'json');

CREATE TABLE ticks (
  id INT, ts TIMESTAMP(3), symbol STRING, price INT,
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'ticks.jsonl', 'format' = 'json');

CREATE TABLE visits (
  id INT, millis BIGINT, page STRING, ts AS TO_TIMESTAMP_LTZ(millis, 3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'visits.jsonl', 'format' = 'json');

CREATE TABLE products (
  id INT, version INT, category STRING, stock INT, cost DECIMAL(6, 2), PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'filesystem', 'path' = 'products.jsonl', 'format' = 'debezium-json');

-- This has the same changes as products, and no key.
CREATE TABLE stocks (
  id INT, version INT, category STRING, stock INT, cost DECIMAL(6, 2)
) WITH ('connector' = 'filesystem', 'path' = 'products.jsonl', 'format' = 'debezium-json');

-- An update retracts a row with that row's old time, so only a long delay keeps the retraction from being late.
CREATE TABLE rates (
  currency STRING, rate DECIMAL(6, 4), ts TIMESTAMP(3), PRIMARY KEY (currency) NOT ENFORCED,
  WATERMARK FOR ts AS ts - INTERVAL '1' HOUR
) WITH ('connector' = 'filesystem', 'path' = 'rates.jsonl', 'format' = 'debezium-json');

-- This has each version of rates as a row of its own.
CREATE TABLE quotes (
  currency STRING, rate DECIMAL(6, 4), ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'quotes.jsonl', 'format' = 'json');

-- Many of its rows are late. Its times are whole seconds, so no row and no window's bound is ever on the watermark.
CREATE TABLE strays (
  id INT, ts TIMESTAMP(3), symbol STRING, price INT,
  WATERMARK FOR ts AS ts - INTERVAL '5.5' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'strays.jsonl', 'format' = 'json');
