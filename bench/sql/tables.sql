-- Nexmark's tables. Both engines run this file and then one query. The driver replaces each ${name}.

-- These settings tune Flink. millrace ignores all but the time zone.
SET 'table.local-time-zone' = 'UTC';
SET 'table.exec.mini-batch.enabled' = 'true';
SET 'table.exec.mini-batch.allow-latency' = '1 s';
SET 'table.exec.mini-batch.size' = '50000';
SET 'table.optimizer.agg-phase-strategy' = 'TWO_PHASE';
SET 'table.exec.sink.upsert-materialize' = 'NONE';

CREATE TABLE person_events (
  id BIGINT, name STRING, email STRING, credit_card STRING, city STRING, state STRING, `time` BIGINT, extra STRING,
  ts TIMESTAMP(3) METADATA FROM 'timestamp', WATERMARK FOR ts AS ts - INTERVAL '4' SECOND)
WITH ('topic' = '${source}-persons', ${reading});

CREATE TABLE auction_events (
  id BIGINT, item STRING, description STRING, initial_bid BIGINT, reserve BIGINT, `time` BIGINT, expires BIGINT,
  seller BIGINT, category BIGINT, extra STRING,
  ts TIMESTAMP(3) METADATA FROM 'timestamp', WATERMARK FOR ts AS ts - INTERVAL '4' SECOND)
WITH ('topic' = '${source}-auctions', ${reading});

CREATE TABLE bid_events (
  auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, `time` BIGINT, extra STRING,
  ts TIMESTAMP(3) METADATA FROM 'timestamp', WATERMARK FOR ts AS ts - INTERVAL '4' SECOND)
WITH ('topic' = '${source}-bids', ${reading});

-- Each partition ends with an empty object, which only moves the watermark.
CREATE VIEW person AS SELECT * FROM person_events WHERE id IS NOT NULL;
CREATE VIEW auction AS SELECT * FROM auction_events WHERE id IS NOT NULL;
CREATE VIEW bid AS SELECT * FROM bid_events WHERE auction IS NOT NULL;
