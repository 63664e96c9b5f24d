-- Dates, timestamps, intervals and time zones.

-- case: fields
SELECT id,
  EXTRACT(YEAR FROM ts),
  EXTRACT(QUARTER FROM ts),
  EXTRACT(MONTH FROM ts),
  EXTRACT(WEEK FROM ts),
  EXTRACT(DOY FROM ts),
  EXTRACT(DAY FROM ts),
  EXTRACT(DOW FROM ts),
  EXTRACT(ISODOW FROM ts),
  EXTRACT(HOUR FROM ts),
  EXTRACT(MINUTE FROM ts),
  EXTRACT(SECOND FROM ts),
  EXTRACT(MILLISECOND FROM ts),
  EXTRACT(MICROSECOND FROM ts),
  EXTRACT(EPOCH FROM ts),
  EXTRACT(ISOYEAR FROM ts),  -- listed: unlisted-forms
  EXTRACT(DECADE FROM ts),  -- listed: unlisted-forms
  EXTRACT(DAY FROM dt),
  EXTRACT(DOW FROM dt),
  EXTRACT(HOUR FROM dt),
  EXTRACT(EPOCH FROM dt),
  EXTRACT(HOUR FROM ltz),
  EXTRACT(HOUR FROM INTERVAL '1 02:03' DAY TO MINUTE),  -- listed: unlisted-forms
  YEAR(dt),
  QUARTER(dt),
  MONTH(ts),
  WEEK(dt),
  DAYOFYEAR(dt),
  DAYOFMONTH(ts),
  DAYOFWEEK(dt),
  HOUR(ts),
  MINUTE(ts6),
  SECOND(ts6)
FROM scalars;

-- case: rounding
SELECT id,
  FLOOR(ts TO YEAR),
  FLOOR(ts TO QUARTER),
  FLOOR(ts TO MONTH),
  FLOOR(ts TO WEEK),
  FLOOR(ts TO DAY),
  FLOOR(ts TO HOUR),
  FLOOR(ts TO MINUTE),
  FLOOR(ts TO SECOND),
  FLOOR(ts + INTERVAL '1' DAY TO DAY),
  CEIL(ts TO YEAR),  -- listed: ceiling-of-times; right: IF(FLOOR(ts TO YEAR) = ts, ts, FLOOR(ts TO YEAR) + INTERVAL '1' YEAR)
  CEIL(ts TO QUARTER),  -- listed: ceiling-of-times; right: IF(FLOOR(ts TO QUARTER) = ts, ts, FLOOR(ts TO QUARTER) + INTERVAL '3' MONTH)
  CEIL(ts TO MONTH),  -- listed: ceiling-of-times; right: IF(FLOOR(ts TO MONTH) = ts, ts, FLOOR(ts TO MONTH) + INTERVAL '1' MONTH)
  CEIL(ts TO WEEK),  -- listed: ceiling-of-times; right: FLOOR(ts - INTERVAL '0.001' SECOND TO WEEK) + INTERVAL '7' DAY
  CEIL(ts TO DAY),
  CEIL(ts TO HOUR),
  CEIL(ts TO MINUTE),
  CEIL(ts TO SECOND),
  FLOOR(ts6 TO MILLISECOND),
  FLOOR(dt TO MONTH),
  FLOOR(dt TO WEEK),
  CEIL(dt TO YEAR),
  CEIL(dt TO MONTH),
  FLOOR(ltz TO DAY)
FROM scalars;

-- case: intervals
SELECT id,
  ts + INTERVAL '1' SECOND,
  ts - INTERVAL '90' MINUTE,
  ts + INTERVAL '0.25' SECOND,
  ts + INTERVAL '2' HOURS,
  ts + INTERVAL '100' DAY(3),
  ts + INTERVAL '1' WEEK,  -- listed: weeks-and-quarters; right: ts + INTERVAL '7' DAY
  ts + INTERVAL '1 02:03:04.5' DAY TO SECOND,
  ts + INTERVAL '1:30' HOUR TO MINUTE,
  ts + INTERVAL '-1' DAY,
  ts + INTERVAL -'1' DAY,
  ts + INTERVAL '1' MONTH,
  ts - INTERVAL '1' YEAR,
  ts + INTERVAL '1-2' YEAR TO MONTH,
  ts + INTERVAL '1' QUARTER,  -- listed: weeks-and-quarters; right: ts + INTERVAL '3' MONTH
  INTERVAL '1' DAY + ts,
  ts + n * INTERVAL '1' HOUR,
  ts + INTERVAL '1' MONTH * n,
  ts + INTERVAL '1' HOUR * 1.5,  -- error
  ts + INTERVAL '1' HOUR / 2,  -- error
  ts + (INTERVAL '1' DAY - INTERVAL '1' HOUR),
  ts + -INTERVAL '1' DAY,
  ts0 + INTERVAL '1' SECOND,
  ts0 + INTERVAL '0.5' SECOND,  -- listed: precision-of-sums; right: CAST(ts0 AS TIMESTAMP(3)) + INTERVAL '0.5' SECOND
  ts6 + INTERVAL '1' DAY,
  ts6 + INTERVAL '1' MONTH,
  ltz - INTERVAL '1' HOUR,
  dt + INTERVAL '1' DAY,
  dt - INTERVAL '1' MONTH,
  dt + INTERVAL '25' HOUR,
  dt - INTERVAL '1' HOUR,
  INTERVAL '1' DAY > n * INTERVAL '10' HOUR,
  ts - ts0,  -- error
  (ts, ts0) OVERLAPS (ts6, ts6)  -- listed: unlisted-forms
FROM scalars;

-- case: adding and counting units
SELECT id,
  TIMESTAMPADD(SECOND, n, ts),
  TIMESTAMPADD(MINUTE, n, ts),
  TIMESTAMPADD(HOUR, n, ts),
  TIMESTAMPADD(DAY, n, ts),
  TIMESTAMPADD(WEEK, n, ts),
  TIMESTAMPADD(MONTH, n, ts),
  TIMESTAMPADD(QUARTER, n, ts),
  TIMESTAMPADD(YEAR, n, ts),
  TIMESTAMPADD(MILLISECOND, 5, ts),
  TIMESTAMPADD(DAY, 1, dt),
  TIMESTAMPADD(MONTH, n, dt),
  TIMESTAMPADD(HOUR, n, dt),  -- listed: precision-of-sums
  TIMESTAMPADD(MINUTE, 1, ts0),
  TIMESTAMPADD(HOUR, 1, ltz),
  TIMESTAMPDIFF(SECOND, ts, ts0),
  TIMESTAMPDIFF(MINUTE, ts, ts0),
  TIMESTAMPDIFF(HOUR, ts, ts0),
  TIMESTAMPDIFF(DAY, ts, ts0),
  TIMESTAMPDIFF(WEEK, ts, ts0),
  TIMESTAMPDIFF(MONTH, ts, ts0 + INTERVAL '70' YEAR),
  TIMESTAMPDIFF(QUARTER, ts, ts0 + INTERVAL '70' YEAR),
  TIMESTAMPDIFF(YEAR, ts, ts0 + INTERVAL '70' YEAR),
  TIMESTAMPDIFF(SECOND, ts, CAST(ts6 AS TIMESTAMP(3))),
  TIMESTAMPDIFF(MONTH, TIMESTAMP '2026-07-27 01:00:00', TIMESTAMP '2026-05-27 16:00:00'),  -- listed: whole-units; right: -1
  TIMESTAMPDIFF(SECOND, TIMESTAMP '2026-07-27 01:00:02', TIMESTAMP '2026-07-27 01:00:00.0005'),  -- listed: whole-units; right: -1
  TIMESTAMPDIFF(DAY, dt, DATE '2026-02-28'),
  TIMESTAMPDIFF(MONTH, dt, DATE '2026-02-28'),
  TIMESTAMPDIFF(MONTH, ts, ts + INTERVAL '1' MONTH),
  TIMESTAMPDIFF(HOUR, dt, ts),
  TIMESTAMPDIFF(MINUTE, ltz, ltz + INTERVAL '90' SECOND)
FROM scalars;

-- case: writing and reading
SELECT id,
  DATE_FORMAT(ts, 'yyyy-MM-dd'),
  DATE_FORMAT(ts, 'HH:mm:ss.SSS'),
  DATE_FORMAT(ts6, 'yyyyMMddHHmmssSSSSSS'),
  DATE_FORMAT(ts, 'yy/M/d H:m:s'),
  DATE_FORMAT(ts, 'EEE, d MMM yyyy'),
  DATE_FORMAT(ts, 'EEEE MMMM'),
  DATE_FORMAT(ts, 'hh:mm a'),
  DATE_FORMAT(ts, 'yyyy-MM-dd''T''HH:mm:ss''Z'''),
  DATE_FORMAT(ts, 'YYYY-ww'),  -- listed: unlisted-forms
  DATE_FORMAT(ts, 'D'),  -- listed: unlisted-forms
  DATE_FORMAT(ltz, 'yyyy-MM-dd HH'),
  DATE_FORMAT(CAST(ts0 AS STRING), 'dd.MM.yyyy'),
  DATE_FORMAT(dt, 'yyyy'),  -- listed: more-types
  TO_TIMESTAMP(CAST(ts AS STRING)),
  TO_TIMESTAMP(CAST(ts6 AS STRING)),
  TO_TIMESTAMP(CAST(dt AS STRING)),
  TO_TIMESTAMP(s),
  TO_TIMESTAMP(DATE_FORMAT(ts, 'dd/MM/yyyy HH:mm'), 'dd/MM/yyyy HH:mm'),
  TO_TIMESTAMP(DATE_FORMAT(ts, 'yyyyMMddHHmmss'), 'yyyyMMddHHmmss'),
  TO_TIMESTAMP(CAST(ts AS STRING), 'yyyy-MM-dd HH:mm:ss.SSS'),
  TO_TIMESTAMP(CAST(ts AS STRING), 'yyyy-MM-dd HH:mm:ss'),
  TO_TIMESTAMP(CAST(dt AS STRING), 'yyyy-MM-dd'),
  TO_TIMESTAMP('2026-02-03T04:05:06Z', 'yyyy-MM-dd''T''HH:mm:ss''Z'''),
  TO_TIMESTAMP('2026-02-03T04:05:06Z', 'yyyy-MM-dd''T''HH:mm:ssX'),  -- listed: unlisted-forms
  TO_TIMESTAMP('3 Feb 26 04:05 PM', 'd MMM yy hh:mm a'),
  TO_TIMESTAMP('2026-02-30 00:00:00', 'yyyy-MM-dd HH:mm:ss'),  -- listed: unusual-text
  TO_TIMESTAMP(s, 'yyyy-MM-dd'),
  TO_TIMESTAMP(CAST(dt AS STRING), 'dd/MM/yyyy'),
  TO_TIMESTAMP(DATE_FORMAT(ts, 'yyyyMMdd'), 'yyyyMMdd'),
  TO_TIMESTAMP(DATE_FORMAT(ts, 'yyyy-MM'), 'yyyy-MM'),
  TO_TIMESTAMP(DATE_FORMAT(ts, 'yyyy-MM-dd HH'), 'yyyy-MM-dd HH'),
  TO_TIMESTAMP(DATE_FORMAT(ts, 'yyyy-MM-dd hh:mm'), 'yyyy-MM-dd hh:mm'),  -- listed: twelve-hours; right: TO_TIMESTAMP(DATE_FORMAT(ts, 'yyyy-MM-dd KK:mm'), 'yyyy-MM-dd HH:mm')
  TO_TIMESTAMP('2026-02-03 04:05:06.7', 'yyyy-MM-dd HH:mm:ss.SSS'),
  TO_TIMESTAMP('2026-02-03T04:05:06.789', 'yyyy-MM-dd HH:mm:ss'),  -- listed: unusual-text
  TO_DATE(CAST(ts AS STRING), 'yyyy-MM-dd'),
  UNIX_TIMESTAMP(CAST(ts AS STRING), 'yyyy-MM-dd'),
  UNIX_TIMESTAMP(DATE_FORMAT(ts, 'd/M/yyyy H:m'), 'dd/MM/yyyy HH:mm'),
  DATE_FORMAT(CAST(ts AS STRING), 'yyyyMMdd'),
  DATE_FORMAT(CAST(dt AS STRING), 'yyyyMMdd'),  -- listed: unusual-text; right: REPLACE(CAST(dt AS STRING), '-', '')
  FROM_UNIXTIME(ABS(big) / 1000, 'yyyy-MM-dd'),
  TO_DATE(CAST(dt AS STRING)),
  TO_DATE(CAST(ts AS STRING)),
  TO_DATE(DATE_FORMAT(ts, 'yyyyMMdd'), 'yyyyMMdd'),
  TO_DATE(s),
  UNIX_TIMESTAMP(CAST(ts0 AS STRING)),
  UNIX_TIMESTAMP(CAST(ts AS STRING)),
  UNIX_TIMESTAMP(CAST(dt AS STRING), 'yyyy-MM-dd'),
  UNIX_TIMESTAMP(s),  -- listed: unusual-text; right: NULLIF(UNIX_TIMESTAMP(s), -9223372036854775807 - 1)
  FROM_UNIXTIME(big / 1000),
  FROM_UNIXTIME(i, 'HH:mm'),
  TO_TIMESTAMP_LTZ(big, 3),
  TO_TIMESTAMP_LTZ(i, 0),
  TO_TIMESTAMP_LTZ(ABS(d), 0),  -- listed: fractions-of-seconds; right: TO_TIMESTAMP_LTZ(CAST(ABS(d) * 1000 AS BIGINT), 3)
  TO_TIMESTAMP_LTZ(ABS(f), 0),
  TO_TIMESTAMP_LTZ(big),
  TO_TIMESTAMP_LTZ(CAST(ts0 AS STRING)),
  TO_TIMESTAMP_LTZ(CAST(ts0 AS STRING), 'yyyy-MM-dd HH:mm:ss', 'Asia/Tokyo'),
  CONVERT_TZ(CAST(ts0 AS STRING), 'UTC', 'America/New_York'),
  CONVERT_TZ(CAST(ts AS STRING), 'Asia/Kolkata', 'Europe/Berlin'),
  CONVERT_TZ(CAST(ts0 AS STRING), 'UTC', 'GMT+08:00'),
  CONVERT_TZ(s, 'UTC', 'Asia/Tokyo')
FROM scalars;

-- case: before 1970
SELECT id,
  CAST(ts - INTERVAL '70' YEAR AS DATE),  -- listed: before-1970; right: CAST(ts AS DATE) - INTERVAL '70' YEAR
  CAST(ts - INTERVAL '70' YEAR AS STRING),
  CAST(ts - INTERVAL '70' YEAR AS TIMESTAMP(0)),  -- listed: before-1970; right: CAST(ts AS TIMESTAMP(0)) - INTERVAL '70' YEAR
  FLOOR(ts - INTERVAL '70' YEAR TO HOUR),
  YEAR(ts - INTERVAL '70' YEAR),
  HOUR(ts - INTERVAL '70' YEAR),  -- listed: before-1970; right: HOUR(ts)
  DAYOFWEEK(dt - INTERVAL '70' YEAR)
FROM scalars;

-- case: in Berlin
SET 'table.local-time-zone' = 'Europe/Berlin';
SELECT id,
  CAST(ltz AS STRING),
  CAST(ltz AS TIMESTAMP(3)),
  CAST(ltz AS DATE),
  CAST(ts AS TIMESTAMP_LTZ(3)),
  CAST(dt AS TIMESTAMP_LTZ(3)),
  CAST(CAST(ts AS STRING) AS TIMESTAMP_LTZ(3)),
  CAST(TIMESTAMP '2026-03-29 02:30:00' AS TIMESTAMP_LTZ(3)),
  CAST(TIMESTAMP '2026-10-25 02:30:00' AS TIMESTAMP_LTZ(3)),
  ltz,
  ts,
  ts < ltz,
  ltz > TIMESTAMP '2026-03-29 01:30:00',
  HOUR(ltz),
  DAYOFMONTH(ltz),
  EXTRACT(MINUTE FROM ltz),
  EXTRACT(EPOCH FROM ltz),  -- listed: instants-in-zones; right: CAST(TIMESTAMPDIFF(SECOND, TO_TIMESTAMP_LTZ(0, 3), ltz) AS BIGINT)
  EXTRACT(EPOCH FROM ts),
  FLOOR(ltz TO DAY),  -- listed: instants-in-zones; right: CAST(CAST(ltz AS DATE) AS TIMESTAMP_LTZ(3))
  FLOOR(ltz TO HOUR),  -- listed: instants-in-zones
  CEIL(ltz TO MONTH),  -- listed: ceiling-of-times; right: CAST(FLOOR(CAST(ltz AS TIMESTAMP(3)) - INTERVAL '0.001' SECOND TO MONTH) + INTERVAL '1' MONTH AS TIMESTAMP_LTZ(3))
  ltz + INTERVAL '1' DAY,
  ltz + INTERVAL '1' MONTH,
  TIMESTAMPADD(DAY, 1, ltz),
  TIMESTAMPDIFF(HOUR, ltz, CAST(ts0 AS TIMESTAMP_LTZ(3))),
  DATE_FORMAT(ltz, 'yyyy-MM-dd HH:mm'),
  DATE_FORMAT(ts, 'yyyy-MM-dd HH:mm'),
  FROM_UNIXTIME(ABS(big) / 1000),
  UNIX_TIMESTAMP(CAST(ts0 AS STRING)),
  TO_TIMESTAMP(CAST(ts0 AS STRING)),
  TO_TIMESTAMP_LTZ(ABS(big), 3),
  JSON_STRING(ltz)
FROM scalars;

-- case: in Kolkata
SET 'table.local-time-zone' = 'Asia/Kolkata';
SELECT id,
  CAST(ltz AS STRING),
  CAST(ts AS TIMESTAMP_LTZ(3)),
  MINUTE(ltz),
  FLOOR(ltz TO HOUR),
  FLOOR(ltz TO DAY),
  FROM_UNIXTIME(i)
FROM scalars;

-- case: at a fixed offset
SET 'table.local-time-zone' = 'GMT-08:00';
SELECT id,
  CAST(ltz AS STRING),
  CAST(ts AS TIMESTAMP_LTZ(3))
FROM scalars;
