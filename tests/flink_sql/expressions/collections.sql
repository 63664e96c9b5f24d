-- Arrays, maps and rows.

-- case: arrays
SELECT id,
  ARRAY[i, j, 0],
  ARRAY[i, big],
  ARRAY[d, e],
  ARRAY['a', 'bcd'],
  ARRAY[s, NULL],
  ARRAY[ints, ARRAY[n]],
  ints[1],
  ints[4],
  words[ABS(j)],
  ints[n],
  ints[0],  -- error
  CARDINALITY(ints),
  ARRAY_CONTAINS(ints, 1),
  ARRAY_CONTAINS(ints, n),
  ARRAY_CONTAINS(words, 'a'),
  ARRAY_JOIN(words, '-'),
  ARRAY_JOIN(words, '-', '?'),
  ARRAY_JOIN(words, t),
  ints IS NULL,
  ARRAY_DISTINCT(ints),  -- listed: unlisted-functions
  ARRAY_POSITION(ints, 1),  -- listed: unlisted-functions
  ARRAY_CONCAT(ints, ints),  -- listed: unlisted-functions
  ARRAY_MAX(ints),  -- listed: unlisted-functions
  ARRAY_SORT(ints),  -- listed: unlisted-functions
  ARRAY_SLICE(ints, 1, 2),  -- listed: unlisted-functions
  ELEMENT(ARRAY[i])  -- listed: unlisted-functions
FROM scalars;

-- case: maps
SELECT id,
  MAP['a', i, 'b', j],
  MAP['a', i, 'a', j],
  MAP['a', i, 'bcd', d],
  MAP[id, s],
  MAP[1, s, 2, t][n],
  counts['a'],
  counts['z'],
  counts[t],
  CARDINALITY(counts),
  MAP_KEYS(MAP['a', i]),
  MAP_VALUES(MAP['a', i]),
  ARRAY_CONTAINS(MAP_KEYS(counts), 'b'),
  CARDINALITY(MAP_VALUES(counts)),
  MAP_KEYS(counts),  -- listed: order-of-keys
  CHAR_LENGTH(ARRAY_JOIN(MAP_KEYS(counts), '')),
  counts = MAP['a', 1]  -- listed: unlisted-forms
FROM scalars;

-- case: rows
SELECT id,
  ROW(i, s),
  (i, s),
  ROW(i, ROW(s, ints)),
  point.a,
  point.b,
  point.inside,
  point.inside.c,
  scalars.point.a + 1,
  point IS NULL,
  point.inside IS NOT NULL,
  ARRAY[point][1].b
FROM scalars;
