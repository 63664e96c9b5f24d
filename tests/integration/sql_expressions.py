"""Makes random expressions that mean the same in millrace and in DuckDB."""

import random
import re

# Each form has a hole, such as {int}, for each argument. Where the dialects differ, DuckDB's form follows a "=>".
# Its holes are numbered, and filled with the same arguments. No form can overflow or divide by zero.
FORMS = {
    "int": [
        "({int} + {int})",
        "({int} - {int})",
        "({int} % 100 * {int})",
        "({int} / NULLIF({int}, 0)) => ({0} // NULLIF({1}, 0))",
        "({int} % NULLIF({int}, 0))",
        "ABS({int})",
        "CAST(CHAR_LENGTH({text}) AS BIGINT)",
        "CAST(POSITION({text} IN {text}) AS BIGINT)",
        "CAST(FLOOR({decimal}) AS BIGINT)",
        "EXTRACT(HOUR FROM {time})",
        "EXTRACT(DOY FROM {time})",
        "EXTRACT(WEEK FROM {time})",
        "EXTRACT(QUARTER FROM {time})",
    ],
    "decimal": [
        "({decimal} + {decimal})",
        "({decimal} - {int} % 1000) => ({0} - CAST({1} % 1000 AS INT))",
        "CAST(price * {decimal} AS DECIMAL(16, 2))",
        "ROUND({decimal}, 1)",
        "TRUNCATE({decimal}, 0) => TRUNC({0})",
        "CEIL({decimal})",
        "ABS({decimal})",
    ],
    "text": [
        "({text} || {text})",
        "UPPER({text})",
        "LOWER({text})",
        "TRIM({text})",
        "REVERSE({text})",
        "REPLACE({text}, 'a', {text})",
        "SUBSTRING({text} FROM 2 FOR 3)",
        "LEFT({text}, 2)",
        "LPAD({text}, 5, 'xy')",
        "MD5({text})",
        "CAST({int} AS STRING)",
        "REGEXP_REPLACE({text}, '[ab]+', '#') => REGEXP_REPLACE({0}, '[ab]+', '#', 'g')",
        "DATE_FORMAT({time}, 'yyyy/MM/dd HH') => strftime({0}, '%Y/%m/%d %H')",
    ],
    "time": [
        "({time} + INTERVAL '95' MINUTE)",
        "({time} - INTERVAL '40' DAY)",
        "({time} + INTERVAL '1' MONTH)",
        "FLOOR({time} TO HOUR) => date_trunc('hour', {0})",
    ],
    "bool": [
        "({bool} AND {bool})",
        "({bool} OR {bool})",
        "(NOT {bool})",
        "({bool} IS NOT TRUE)",
        "({int} < {int})",
        "({int} = {int})",
        "({int} >= {decimal})",
        "({decimal} <> {decimal})",
        "({text} <= {text})",
        "({time} > {time})",
        "({int} BETWEEN {int} AND {int})",
        "({int} IN (1, 2, {int}))",
        "({text} NOT IN ('a', {text}))",
        "({text} LIKE '%a_%')",
        "({text} IS NULL)",
        "({int} IS DISTINCT FROM {int})",
    ],
}
FORMS_OF_ANY_TYPE = ["CASE WHEN {bool} THEN {T} ELSE {T} END", "CASE WHEN {bool} THEN {T} END", "COALESCE({T}, {T})"]
LEAVES = {
    "int": ["a", "b", "CAST(3 AS BIGINT)", "CAST(-7 AS BIGINT)"],
    "decimal": ["price", "1.25", "-0.05"],
    "text": ["k", "note", "CAST('b' AS STRING)"],
    "time": ["ts"],
    "bool": ["ok"],
}


def expression(chance: random.Random, kind: str, depth: int) -> tuple[str, str]:
    """Returns an expression of a type in millrace's dialect, and in DuckDB's."""
    if depth == 0 or chance.random() < 0.15:
        leaf = chance.choice(LEAVES[kind])
        return leaf, leaf
    form = chance.choice(FORMS[kind] + [each.replace("{T}", f"{{{kind}}}") for each in FORMS_OF_ANY_TYPE])
    ours, _, theirs = form.partition(" => ")
    arguments = [expression(chance, hole, depth - 1) for hole in re.findall(r"{(\w+)}", ours)]
    ours = re.sub(r"{\w+}", "{}", ours)
    return ours.format(*(each[0] for each in arguments)), (theirs or ours).format(*(each[1] for each in arguments))
