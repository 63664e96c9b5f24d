CREATE TABLE orders (
  id STRING, `at` TIMESTAMP(3), product STRING, quantity INT, cents BIGINT,
  WATERMARK FOR `at` AS `at` - INTERVAL '5' SECOND
) WITH ('connector' = 'kafka', 'format' = 'json', 'scan.watermark.idle-timeout' = '10 s', 'late.topic' = 'late-orders');

CREATE TABLE revenue (window_start TIMESTAMP(3), product STRING, sold INT, cents BIGINT)
WITH ('connector' = 'kafka', 'format' = 'json');

INSERT INTO revenue
SELECT window_start, product, SUM(quantity), SUM(cents)
FROM TUMBLE(TABLE orders, DESCRIPTOR(`at`), INTERVAL '1' HOUR)
GROUP BY window_start, window_end, product;
