-- How the formats read values that are not written as they would write them. inputs.py has the values.

-- case: json
CREATE TABLE loose (
  id INT, quoted_int INT, padded_int INT, whole_float INT, fraction INT, `power` BIGINT, quoted_bool BOOLEAN,
  loud_bool BOOLEAN, number_bool BOOLEAN, quoted_real DOUBLE, nan DOUBLE, huge INT, long_decimal DECIMAL(4, 2),
  power_decimal DECIMAL(5, 1), large_decimal DECIMAL(4, 1), real_text STRING, power_text STRING, spaced_text STRING,
  escapes STRING, long_text VARCHAR(3), twice INT, nanos TIMESTAMP(6), micros TIMESTAMP(3), iso TIMESTAMP(3),
  no_zone TIMESTAMP_LTZ(3), `epoch` TIMESTAMP(3), `days` DATE, `upper` INT, numbered MAP<STRING, BIGINT>,
  null_row ROW<a INT>, null_items ARRAY<ROW<a INT>>, one_item ARRAY<INT>, blank INT
) WITH ('connector' = 'filesystem', 'path' = 'loose.jsonl', 'format' = 'json');
SELECT id,
  quoted_int,
  padded_int,
  whole_float,
  fraction,  -- listed: mistyped-fields
  `power`,
  quoted_bool,  -- listed: mistyped-fields
  loud_bool,  -- listed: mistyped-fields
  number_bool,  -- listed: mistyped-fields
  quoted_real,
  nan,
  huge,  -- error
  long_decimal,
  power_decimal,
  large_decimal,  -- listed: overflow-in-fields
  real_text,
  power_text,
  spaced_text,
  escapes,
  long_text,
  twice,  -- listed: repeated-fields
  nanos,  -- listed: microseconds; right: TIMESTAMP '2026-02-03 04:05:06.123456'
  micros,
  iso,  -- listed: times-in-records
  no_zone,  -- listed: times-in-records
  `epoch`,  -- listed: times-in-records
  `days`,  -- error
  `upper`,  -- listed: case-of-fields
  numbered,
  null_row,
  null_items,
  one_item,  -- error
  blank  -- error
FROM loose;

-- case: csv
CREATE TABLE loose (
  id INT, padded_int INT, loud_bool BOOLEAN, padded_text STRING, quoted STRING, blank STRING, quoted_blank STRING,
  `power` DOUBLE, long_decimal DECIMAL(4, 2)
) WITH ('connector' = 'filesystem', 'path' = 'loose.csv', 'format' = 'csv');
SELECT id,
  padded_int,
  loud_bool,
  padded_text,
  quoted,
  blank,
  quoted_blank,
  `power`,
  long_decimal
FROM loose;
