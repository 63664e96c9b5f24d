-- The connectors 'kafka' and 'upsert-kafka', with each format. Each topic has three partitions.

-- case: each type as json
CREATE TABLE events (
  id INT, p BOOLEAN, big BIGINT, f FLOAT, x DOUBLE, d DECIMAL(10, 2), wide DECIMAL(38, 18), s STRING, bin BYTES, dt DATE,
  ts6 TIMESTAMP(6), ltz TIMESTAMP_LTZ(3), ints ARRAY<INT>, counts MAP<STRING, INT>,
  point ROW<a INT, b STRING, inside ROW<c DOUBLE>>
) WITH ('connector' = 'kafka', 'topic' = 'events', 'scan.startup.mode' = 'earliest-offset', 'format' = 'json');
INSERT INTO events SELECT id, p, big, f, x, d, wide, s, bin, dt, ts6, ltz, ints, counts, point FROM scalars;
SELECT * FROM events;

-- case: times as json in the form of ISO 8601
CREATE TABLE events (id INT, ts TIMESTAMP(3), ts0 TIMESTAMP(0), ltz TIMESTAMP_LTZ(3)) WITH (
  'connector' = 'kafka', 'topic' = 'events', 'scan.startup.mode' = 'earliest-offset', 'format' = 'json',
  'json.timestamp-format.standard' = 'ISO-8601'
);
INSERT INTO events SELECT id, ts, ts0, ltz FROM scalars;
SELECT * FROM events;

-- case: each type as csv
CREATE TABLE events (
  id INT, p BOOLEAN, x DOUBLE, d DECIMAL(10, 2), s STRING, bin BYTES, dt DATE, ts TIMESTAMP(3), ltz TIMESTAMP_LTZ(3)
) WITH (
  'connector' = 'kafka', 'topic' = 'events', 'scan.startup.mode' = 'earliest-offset', 'format' = 'csv',
  'csv.field-delimiter' = '|', 'csv.null-literal' = 'n/a'
);
INSERT INTO events SELECT id, p, x, d, s, bin, dt, ts, ltz FROM scalars;
SELECT * FROM events;

-- case: csv without a literal for null
CREATE TABLE events (id INT, s STRING, t STRING)
WITH ('connector' = 'kafka', 'topic' = 'events', 'scan.startup.mode' = 'earliest-offset', 'format' = 'csv');
INSERT INTO events SELECT id, s, t FROM scalars;
SELECT * FROM events;

-- case: each type as avro-confluent
CREATE TABLE events (
  id INT NOT NULL, p BOOLEAN, si SMALLINT, big BIGINT, f FLOAT, x DOUBLE, d DECIMAL(10, 2), wide DECIMAL(38, 18), s STRING,
  bin BYTES, dt DATE, ts TIMESTAMP(3), ints ARRAY<INT>, counts MAP<STRING, INT>,
  point ROW<a INT, b STRING, inside ROW<c DOUBLE>>
) WITH (
  'connector' = 'kafka', 'topic' = 'events', 'scan.startup.mode' = 'earliest-offset', 'format' = 'avro-confluent',
  'avro-confluent.url' = 'REGISTRY'
);
INSERT INTO events SELECT id, p, si, big, f, x, d, wide, s, bin, dt, ts, ints, counts, point FROM scalars;
SELECT * FROM events;

-- case: keys as json, and the partitions and offsets that they lead to
CREATE TABLE events (
  customer STRING, product INT, id INT, part INT METADATA FROM 'partition' VIRTUAL, `offset` BIGINT METADATA VIRTUAL,
  topic STRING METADATA VIRTUAL
) WITH (
  'connector' = 'kafka', 'topic' = 'events', 'scan.startup.mode' = 'earliest-offset', 'key.format' = 'json',
  'key.fields' = 'customer;product', 'value.format' = 'json', 'value.fields-include' = 'EXCEPT_KEY'
);
INSERT INTO events SELECT customer, product, id FROM orders;
SELECT customer, product, id, part, `offset`, LEFT(topic, 6) AS topic FROM events;

-- case: raw keys with a prefix
CREATE TABLE events (k_id STRING, id INT, part INT METADATA FROM 'partition' VIRTUAL) WITH (
  'connector' = 'kafka', 'topic' = 'events', 'scan.startup.mode' = 'earliest-offset', 'key.format' = 'raw',
  'key.fields' = 'k_id', 'key.fields-prefix' = 'k_', 'value.format' = 'json', 'value.fields-include' = 'EXCEPT_KEY'
);
INSERT INTO events SELECT customer, id FROM orders;
SELECT * FROM events;

-- case: timestamps and headers
-- listed: writing
CREATE TABLE events (id INT, sent TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', headers MAP<STRING, BYTES> METADATA)
WITH ('connector' = 'kafka', 'topic' = 'events', 'scan.startup.mode' = 'earliest-offset', 'format' = 'json');
INSERT INTO events SELECT id, ts, MAP['page', CAST(page AS BYTES)] FROM visits;
SELECT id, sent, CAST(headers['page'] AS STRING) AS page FROM events;

-- case: a window by the records' timestamps
-- only Flink writes
CREATE TABLE events (
  page STRING, id INT, sent TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', WATERMARK FOR sent AS sent - INTERVAL '1' SECOND
) WITH (
  'connector' = 'kafka', 'topic' = 'events', 'scan.startup.mode' = 'earliest-offset', 'key.format' = 'json',
  'key.fields' = 'id', 'value.format' = 'json'
);
INSERT INTO events SELECT page, id, ts FROM visits;
SELECT window_start, page, COUNT(*) AS n FROM TUMBLE(TABLE events, DESCRIPTOR(sent), INTERVAL '6' HOUR)
GROUP BY window_start, window_end, page;

-- case: debezium-json
-- only Flink writes
CREATE TABLE events (id INT, category STRING, stock INT, cost DECIMAL(6, 2)) WITH (
  'connector' = 'kafka', 'topic' = 'events', 'scan.startup.mode' = 'earliest-offset', 'key.format' = 'json',
  'key.fields' = 'id', 'value.format' = 'debezium-json'
);
INSERT INTO events SELECT id, category, stock, cost FROM products;
SELECT category, COUNT(*) AS n, SUM(stock * cost) AS worth FROM events GROUP BY category;

-- case: upserts of groups
CREATE TABLE totals (customer STRING, product INT, n BIGINT, total DECIMAL(20, 2), PRIMARY KEY (customer, product) NOT ENFORCED)
WITH ('connector' = 'upsert-kafka', 'topic' = 'totals', 'key.format' = 'json', 'value.format' = 'json');
INSERT INTO totals SELECT customer, product, COUNT(*), SUM(price) FROM orders GROUP BY customer, product
HAVING MOD(COUNT(*), 3) <> 0;
SELECT * FROM totals;

-- case: upserts and deletes as avro-confluent
CREATE TABLE goods (id INT, category STRING, cost DECIMAL(6, 2), PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'upsert-kafka', 'topic' = 'goods', 'key.format' = 'avro-confluent', 'key.avro-confluent.url' = 'REGISTRY',
  'value.format' = 'avro-confluent', 'value.avro-confluent.url' = 'REGISTRY', 'value.fields-include' = 'EXCEPT_KEY'
);
INSERT INTO goods SELECT id, category, cost FROM products;
SELECT category, COUNT(*) AS n, MAX(cost) AS dearest, SUM(id) AS ids FROM goods GROUP BY category;

-- case: upserts of rows that only get added, with keys as csv
CREATE TABLE latest (symbol STRING, price INT, id INT, PRIMARY KEY (symbol, price) NOT ENFORCED)
WITH ('connector' = 'upsert-kafka', 'topic' = 'latest', 'key.format' = 'csv', 'value.format' = 'csv');
INSERT INTO latest SELECT symbol, price, id FROM ticks;
SELECT * FROM latest;

-- case: upserts of a top N
CREATE TABLE best (symbol STRING, place BIGINT, id INT, PRIMARY KEY (symbol, place) NOT ENFORCED)
WITH ('connector' = 'upsert-kafka', 'topic' = 'best', 'key.format' = 'json', 'value.format' = 'json');
INSERT INTO best SELECT symbol, place, id FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY symbol ORDER BY price DESC, id) AS place FROM ticks
) WHERE place <= 3;
SELECT * FROM best;

-- case: raw values
CREATE TABLE events (s STRING)
WITH ('connector' = 'kafka', 'topic' = 'events', 'scan.startup.mode' = 'earliest-offset', 'format' = 'raw');
INSERT INTO events SELECT s FROM scalars WHERE s IS NOT NULL;
SELECT * FROM events;

-- case: a start at a timestamp
-- listed: start-of-a-replay
-- only Flink writes
CREATE TABLE events (id INT, sent TIMESTAMP_LTZ(3) METADATA FROM 'timestamp') WITH (
  'connector' = 'kafka', 'topic' = 'events', 'scan.startup.mode' = 'timestamp',
  'scan.startup.timestamp-millis' = '1774742400000', 'format' = 'json'
);
INSERT INTO events SELECT id, ts FROM visits;
SELECT * FROM events;

-- case: upserts with raw keys, and the partitions that they lead to
CREATE TABLE totals (customer STRING PRIMARY KEY NOT ENFORCED, n BIGINT, part INT METADATA FROM 'partition' VIRTUAL) WITH (
  'connector' = 'upsert-kafka', 'topic' = 'totals', 'key.format' = 'raw', 'value.format' = 'json',
  'value.fields-include' = 'EXCEPT_KEY'
);
INSERT INTO totals SELECT customer, COUNT(*) FROM orders GROUP BY customer;
SELECT * FROM totals;

-- case: a list of topics
-- only Flink writes
CREATE TABLE north (id INT) WITH ('connector' = 'kafka', 'topic' = 'north', 'format' = 'json');
CREATE TABLE south (id INT) WITH ('connector' = 'kafka', 'topic' = 'south', 'format' = 'json');
CREATE TABLE events (id INT, topic STRING METADATA VIRTUAL)
WITH ('connector' = 'kafka', 'topic' = 'north;south', 'scan.startup.mode' = 'earliest-offset', 'format' = 'json');
INSERT INTO north SELECT id FROM orders WHERE region = 'north';
INSERT INTO south SELECT id FROM orders WHERE region = 'south';
SELECT * FROM events;

-- case: a pattern of topics
-- only Flink writes
CREATE TABLE north (id INT) WITH ('connector' = 'kafka', 'topic' = 'north', 'format' = 'json');
CREATE TABLE south (id INT) WITH ('connector' = 'kafka', 'topic' = 'south', 'format' = 'json');
CREATE TABLE events (id INT, topic STRING METADATA VIRTUAL)
WITH ('connector' = 'kafka', 'topic-pattern' = '[a-z]+th', 'scan.startup.mode' = 'earliest-offset', 'format' = 'json');
INSERT INTO north SELECT id FROM orders WHERE region = 'north';
INSERT INTO south SELECT id FROM orders WHERE region = 'south';
SELECT * FROM events;

-- case: Debezium's metadata
-- only Flink writes
CREATE TABLE texts (line STRING) WITH ('connector' = 'filesystem', 'path' = 'envelopes.jsonl', 'format' = 'raw');
CREATE TABLE copied (id STRING, line STRING) WITH (
  'connector' = 'kafka', 'topic' = 'events', 'key.format' = 'raw', 'key.fields' = 'id', 'value.format' = 'raw',
  'value.fields-include' = 'EXCEPT_KEY'
);
CREATE TABLE events (
  id INT, stock INT, changed TIMESTAMP_LTZ(3) METADATA FROM 'value.source.timestamp' VIRTUAL,
  origin STRING METADATA FROM 'value.source.table' VIRTUAL, PRIMARY KEY (id) NOT ENFORCED
) WITH (
  'connector' = 'kafka', 'topic' = 'events', 'scan.startup.mode' = 'earliest-offset', 'value.format' = 'debezium-json',
  'value.debezium-json.schema-include' = 'true'
);
INSERT INTO copied SELECT '{"id":' || REGEXP_EXTRACT(line, '"id": (\d+)', 1) || '}', line FROM texts;
SELECT * FROM events;
