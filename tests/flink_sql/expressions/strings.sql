-- The functions of strings, of regular expressions and of JSON.

-- case: joining and changing
SELECT id,
  s || t,
  s || '-' || t,
  s || i,  -- listed: more-types
  CONCAT(s, t, '!'),
  CONCAT(s),
  CONCAT(s, i),  -- listed: more-types
  CONCAT_WS('-', s, t, numeral),
  CONCAT_WS(t, s, 'z'),
  CONCAT_WS('', s, t),
  bin || bin,  -- listed: more-types
  UPPER(s),
  LOWER(s),
  UPPER('straße'),  -- listed: edges-of-text; right: 'STRAßE'
  INITCAP(s),
  REVERSE(s),
  REPEAT(t, 3),
  REPEAT(t, n),
  REPLACE(s, 'a', 'XY'),
  REPLACE(s, t, ''),
  REPLACE(s, 'aa', 'a'),
  REPLACE(s, '', '-'),  -- listed: edges-of-text; right: s
  TRIM(s),
  TRIM(BOTH 'x' FROM s),
  TRIM(LEADING 'a' FROM s),
  TRIM(TRAILING FROM s),
  TRIM('xa' FROM s),
  TRIM(t FROM s),
  LTRIM(s),
  RTRIM(s),
  BTRIM(s),
  LTRIM(s, 'ax '),
  RTRIM(s, t),
  BTRIM(s, 'xé'),
  LPAD(s, 6, '*'),
  LPAD(s, n, t),
  LPAD(s, 5, ''),
  RPAD(s, 8, 'é-'),
  RPAD(s, n, t),
  OVERLAY(s PLACING '#' FROM 2 FOR 1),  -- listed: unlisted-forms
  TRANSLATE(s, 'ab', 'xy')  -- listed: unlisted-functions
FROM scalars;

-- case: parts and positions
SELECT id,
  CHAR_LENGTH(s),
  CHARACTER_LENGTH(t),
  SUBSTRING(s, 2),
  SUBSTRING(s, 2, 3),
  SUBSTRING(s FROM 2 FOR 3),
  SUBSTRING(s FROM n),
  SUBSTRING(s, n, 2),
  SUBSTRING(s, 1, n),
  SUBSTR(s, n, j),
  SUBSTR(s, 0, 2),
  LEFT(s, n),
  RIGHT(s, n),
  POSITION(t IN s),
  POSITION('' IN s),
  POSITION('é' IN s),
  POSITION('a' IN s FROM 2),
  LOCATE(t, s),
  LOCATE('a', s, 2),
  LOCATE('a', s, n),
  INSTR(s, t),
  INSTR(s, ''),
  INSTR(s, 'a', 2),  -- listed: unlisted-forms
  STARTSWITH(s, t),
  STARTSWITH(s, ''),
  ENDSWITH(s, 'c'),
  SPLIT_INDEX(s, ',', 0),
  SPLIT_INDEX(s, ',', n),
  SPLIT_INDEX(s, t, 1),
  SPLIT_INDEX(s, ', ', 1),
  SPLIT_INDEX(s, '', 1),  -- listed: edges-of-text; right: NULLIF(SUBSTRING(s, 2, 1), '')
  SPLIT(s, ','),
  SPLIT(s, t),
  SPLIT(s, ''),
  SPLIT(s, ',')[2],
  STR_TO_MAP('a=1,b=2'),  -- listed: unlisted-functions
  PARSE_URL('http://shop.example/cart?item=' || t, 'QUERY', 'item')  -- listed: unlisted-functions
FROM scalars;

-- case: characters beyond the basic plane
SELECT id,
  CHAR_LENGTH('a😀' || t),
  SUBSTRING('a😀' || t, 2, 1),
  REVERSE('a😀' || t),
  LEFT('😀a' || t, 2),
  POSITION('b' IN '😀b' || t),
  LPAD('😀' || t, 5, '*'),  -- listed: code-units; right: LPAD('😀' || t, 6, '*')
  '😀' || t LIKE '_a%',
  '😀' || t > 'ａ'  -- listed: code-units
FROM scalars;

-- case: encodings
SELECT id,
  ASCII(t),
  ASCII(s),  -- listed: signed-bytes; right: MOD(ASCII(s) + 256, 256)
  CHR(id + 40),
  CHR(i),
  MD5(s),
  SHA256(s),
  SHA1(s),
  SHA512(s),
  SHA2(s, 256),  -- listed: unlisted-functions
  TO_BASE64(s),
  TO_BASE64(bin),  -- listed: unlisted-forms
  FROM_BASE64(TO_BASE64(s)),
  HEX(s),  -- listed: unlisted-functions
  ENCODE(s, 'UTF-8'),  -- listed: unlisted-functions
  DECODE(bin, 'UTF-8'),  -- listed: unlisted-functions
  URL_ENCODE(s),  -- listed: unlisted-functions
  URL_DECODE('a%20b'),  -- listed: unlisted-functions
  HASH_CODE(s)  -- listed: unlisted-functions
FROM scalars;

-- case: regular expressions
SELECT id,
  REGEXP(s, '^a'),
  REGEXP(s, '\d+'),
  REGEXP(s, '(?i)hello'),
  REGEXP(s, 'two.lines'),
  REGEXP(s, t),
  REGEXP(s, ''),  -- listed: empty-matches; right: REGEXP(s, '^')
  REGEXP(s, '\bcaf'),
  REGEXP(s, 'a(?=b)'),  -- listed: regular-expressions
  REGEXP(s, '(a)\1'),  -- listed: regular-expressions
  REGEXP(s, '('),  -- listed: regular-expressions
  REGEXP_EXTRACT(s, '[a-c]+'),
  REGEXP_EXTRACT(s, '([a-z]+)(\d+)'),
  REGEXP_EXTRACT(s, '([a-z]+)(\d+)', 2),
  REGEXP_EXTRACT(s, '(a)|(b)', 2),
  REGEXP_EXTRACT(s, '(a)(.)', 0),
  REGEXP_EXTRACT(s, '(a)', 3),
  REGEXP_EXTRACT(s, '\p{L}+'),
  REGEXP_EXTRACT(s, '(?<word>[a-z]+)$', 1),
  REGEXP_EXTRACT(s, '(&|^)a([^,]*)', 2),
  REGEXP_REPLACE(s, '[aeiou]', '*'),
  REGEXP_REPLACE(s, '\s+', ''),
  REGEXP_REPLACE(s, '(a)(b)', '$2$1'),
  REGEXP_REPLACE(s, 'a', '\'),
  REGEXP_REPLACE(s, 'a*', '-'),  -- listed: empty-matches
  REGEXP_REPLACE(s, '^', '>'),
  REGEXP_REPLACE(s, '\W', t),
  REGEXP_COUNT(s, 'a'),  -- listed: unlisted-functions
  REGEXP_SUBSTR(s, 'a.'),  -- listed: unlisted-functions
  REGEXP_EXTRACT_ALL(s, '(\d+)')  -- listed: unlisted-functions
FROM scalars;

-- case: reading JSON
SELECT id,
  doc IS JSON,
  s IS NOT JSON,
  numeral IS JSON,
  doc IS JSON OBJECT,  -- listed: unlisted-forms
  JSON_VALUE(doc, '$.a'),
  JSON_VALUE(doc, '$.b.c'),
  JSON_VALUE(doc, '$.b.d[1]'),
  JSON_VALUE(doc, '$.b.d[2].e'),
  JSON_VALUE(doc, '$.b.d[9]'),
  JSON_VALUE(doc, '$.b'),
  JSON_VALUE(doc, '$.f'),
  JSON_VALUE(doc, '$[0]'),
  JSON_VALUE(doc, '$[''g h'']'),
  JSON_VALUE(doc, '$.[''g h'']'),  -- listed: unlisted-forms
  JSON_VALUE(doc, 'lax $.missing'),
  JSON_VALUE(doc, 'strict $.a'),
  JSON_VALUE(numeral, '$'),
  JSON_VALUE('{"a":1.50,"b":1e2}', '$.a'),
  JSON_VALUE('{"a":1.50,"b":1e2}', '$.b'),  -- listed: spelling-of-json
  JSON_VALUE(doc, '$.a' RETURNING INT),
  JSON_VALUE(doc, '$[''g h'']' RETURNING DOUBLE),
  JSON_VALUE(doc, '$.b.d[2].e' RETURNING BOOLEAN),
  JSON_VALUE(doc, 'lax $.missing' DEFAULT 'none' ON EMPTY),  -- listed: json-clauses
  JSON_VALUE(doc, '$.a' NULL ON ERROR),  -- listed: json-clauses
  JSON_QUERY(doc, '$.b'),
  JSON_QUERY(doc, '$.b.d'),
  JSON_QUERY(doc, '$.a'),
  JSON_QUERY(doc, '$'),
  JSON_QUERY(doc, '$.b.d[*]'),  -- listed: unlisted-forms
  JSON_QUERY(doc, '$.a' WITH ARRAY WRAPPER),  -- listed: json-clauses
  JSON_EXISTS(doc, '$.a'),
  JSON_EXISTS(doc, '$.f'),
  JSON_EXISTS(doc, 'lax $.f'),
  JSON_EXISTS(doc, '$.missing'),
  JSON_EXISTS(doc, '$.b.d[2]')
FROM scalars;

-- case: writing JSON
SELECT id,
  JSON_OBJECT('s' VALUE s, 'i' VALUE i),
  JSON_OBJECT(KEY 'p' VALUE p),
  JSON_OBJECT(),
  JSON_OBJECT('d' VALUE d),  -- listed: spelling-of-json; right: REGEXP_REPLACE(JSON_OBJECT('d' VALUE d), '\.00}|(?<=\.\d)0}', '}')
  JSON_OBJECT('x' VALUE x),  -- listed: spelling-of-json
  JSON_OBJECT('ts' VALUE ts),
  JSON_OBJECT('o' VALUE JSON_OBJECT('a' VALUE JSON_ARRAY(i, t))),
  JSON_OBJECT(COALESCE(t, 'k') VALUE i),  -- error
  JSON_OBJECT('i' VALUE i ABSENT ON NULL),  -- listed: json-clauses
  JSON_ARRAY(i, s, p),
  JSON_ARRAY(),
  JSON_ARRAY(i NULL ON NULL),  -- listed: json-clauses
  JSON_ARRAY(ints),
  JSON_STRING(s),
  JSON_STRING(i),
  JSON_STRING(f),  -- listed: spelling-of-json; right: REGEXP_REPLACE(JSON_STRING(f), '\.0$', '')
  JSON_STRING(e),  -- listed: spelling-of-json; right: REGEXP_REPLACE(JSON_STRING(e), '\.?0+$', '')
  JSON_STRING(dt),  -- listed: more-types
  JSON_STRING(ltz),
  JSON_STRING(bin),
  JSON_STRING(words),
  JSON_STRING(counts),  -- listed: spelling-of-json
  JSON_STRING(point),  -- listed: spelling-of-json; right: REPLACE(JSON_STRING(point), '.0}', '}')
  JSON_STRING(CAST(ROW(i, j) AS ROW<z INT, a INT>)),  -- listed: spelling-of-json
  JSON_QUOTE(t)  -- listed: unlisted-functions
FROM scalars;
