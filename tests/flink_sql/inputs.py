"""Writes the files that tables.sql declares. A seed determines them.

Flink's answers must not depend on its timing. So no two rows of a table have the same time, and only strays has late
rows.
"""

import base64
import csv
import json
import shutil
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

type Record = dict[str, object]

# Europe's clocks go forward an hour after this time.
START = datetime(2026, 3, 29)
CUSTOMERS = ["ann", "bob", "cyd", "dee", "eve", "fay"]
CURRENCIES = ["EUR", "GBP", "JPY", "BRL"]
TEXTS = ["", " ", "a", "abc", "Hello, World", "  padded  ", "a,b,,c", "100%", "a_b", "xxabxx", "o'neil mc-DONALD 3rd"]
TEXTS += [
    "naïve café",
    "ÀÉÎ",
    "日本語",
    "tab\there",
    "two\nlines",
    'say "hi"',
    "back\\slash",
    "ab12cd345",
    "aaa",
    "a.c",
]
TIMES = ["2024-02-29 23:59:59.999", "2026-01-31 00:00:00", "2021-01-03 12:00:00", "2024-12-30 06:07:08.09"]
TIMES += ["2026-03-29 00:59:59.5", "2026-03-29 01:00:00", "2026-10-25 00:30:00", "2026-10-25 01:30:00"]
TIMES += ["1970-01-01 00:00:00", "2000-01-01 00:00:00.001", "2026-03-01 00:00:00", "2026-07-01 00:00:01"]

# Each value is written otherwise than its column's type would be. expressions/formats.sql declares the types.
LOOSE_JSON = r"""{"id": 1, "quoted_int": "12", "padded_int": " 12 ", "whole_float": 12.0, "fraction": 12.7,
"power": 1e3, "quoted_bool": "true", "loud_bool": "TRUE", "number_bool": 1, "quoted_real": "1.5", "nan": "NaN",
"huge": 3000000000, "long_decimal": 1.005, "power_decimal": 1.5E+2, "large_decimal": 12345.6, "real_text": 1.50,
"power_text": 1e3, "spaced_text": { "a" : [1, "x y"] }, "escapes": "\u00e9\ud83d\ude00\/\b", "long_text": "abcdef",
"twice": 1, "twice": 2, "nanos": "2026-02-03 04:05:06.123456789", "micros": "2026-02-03 04:05:06.123456",
"iso": "2026-02-03T04:05:06", "no_zone": "2026-02-03 04:05:06", "epoch": 1770091506000, "days": 20487, "Upper": 1,
"numbered": {"1": 2}, "null_row": {"a": null}, "null_items": [null, {"a": 1, "b": 2}], "one_item": 1, "blank": ""}"""
LOOSE_CSV = '1, 12 ,TRUE, a b ,"x,""y""",,"",1e3,1.005\n'


def text_of(time: datetime, digits: str = "milliseconds") -> str:
    return time.isoformat(" ", digits)


def with_nulls(random: Random, record: Record, *kept: str) -> Record:
    return {name: value if name in kept or random.random() > 0.12 else None for name, value in record.items()}


def scalar_row(random: Random, index: int) -> Record:
    def pick[T](fixed: list[T], otherwise: T) -> T:
        return fixed[index] if index < len(fixed) else otherwise

    def any_time() -> datetime:
        return datetime(1995, 1, 1) + timedelta(microseconds=random.randrange(40 * 365 * 86_400 * 10**6))

    def word(most: int) -> str:
        return "".join(random.choices("abcAB x1,", k=random.randint(1, most)))

    def small() -> int:
        return random.randint(-3, 6)

    time = pick(TIMES, text_of(any_time()))
    document = {"a": small(), "b": {"c": word(4), "d": [1, word(2), {"e": True}]}, "f": None, "g h": small() / 4}
    row: Record = {
        "id": index,
        "p": [True, False, None][index % 3],
        "q": [True, False, None][index // 3 % 3],
        "ti": random.randint(-11, 11),
        "si": random.randint(-180, 180),
        "i": pick([0, 1, -1, 15, -15, 25, 250], random.randint(-1000, 1000)),
        "j": random.choice([-7, -3, -2, -1, 1, 2, 3, 10]),
        "n": pick([0, 1, 2, 3, -1, -2, 0, 20, -20], small()),
        "big": random.randint(-(10**12), 10**12),
        "f": random.randint(-4000, 4000) / 16,
        "x": pick([0.0, 0.5, -0.5, 2.5, 2.675, 1e7, 1e-4, -1.5, 100.0], round(random.uniform(-1000, 1000), 4)),
        "y": round(random.uniform(0.01, 0.99), 3),
        "d": pick([0, 0.5, -0.5, 2.5, 1.05, -1.05, 99.99, 0.01], random.randint(-(10**6), 10**6) / 100),
        "e": random.choice([-1, 1]) * random.randint(1000, 10**6) / 10**4,
        "wide": f"{random.randint(-(10**9), 10**9)}.{random.randrange(10**18):018}",
        "s": pick(TEXTS, word(12)),
        "t": word(2),
        "bin": base64.b64encode(word(5).encode()).decode(),
        "dt": time[:10],
        "ts": time,
        "ts0": text_of(any_time(), "seconds"),
        "ts6": text_of(any_time(), "microseconds"),
        "ltz": time + "Z",
        "numeral": random.choice(["", "-"]) + str(random.randrange(10**4)) + random.choice(["", ".5", ".125", ".999"]),
        "doc": pick(["", "not json", "[1,2]", "{}", '{"a":'], json.dumps(document)),
        "ints": [random.choice([small(), small(), None]) for _ in range(random.randrange(5))],
        "words": [random.choice([word(2), word(2), None]) for _ in range(random.randrange(4))],
        "counts": {key: random.choice([small(), None]) for key in random.sample("abc", random.randrange(4))},
        "point": with_nulls(random, {"a": small(), "b": word(3), "inside": {"c": small() / 2}}),
    }
    return row if index < len(TEXTS) else with_nulls(random, row, "id")


def event_times(random: Random, count: int) -> list[datetime]:
    """Returns distinct times, each at most 4 s behind those before it. Many are on the bounds of windows."""
    times, time = [], START - timedelta(seconds=30)
    for _ in range(count):
        time += timedelta(milliseconds=random.choice([1, 499, 500, 1000, 1000, 2000, 3000, 5000, 12_000]))
        if random.random() < 0.4:
            time = time.replace(microsecond=0) + timedelta(seconds=1)
        times.append(time)
    return sorted(times, key=lambda time: time + timedelta(seconds=random.uniform(0, 4)))


def orders(random: Random) -> Iterable[Record]:
    for index, time in enumerate(event_times(random, 300)):
        lines = [{"sku": random.choice("xyz"), "units": random.randint(1, 4)} for _ in range(random.randrange(3))]
        order = {
            "id": index,
            "ts": text_of(time),
            "customer": random.choice(CUSTOMERS),
            "region": random.choice(["north", "south", "west"]),
            "currency": random.choice(CURRENCIES),
            "product": random.randrange(14),
            "qty": random.randint(1, 9),
            "price": random.randint(1, 20_000) / 100,
            "weight": random.randint(1, 5000) / 100,
            "tags": random.choices(["new", "gift", "sale", None], k=random.randrange(4)),
            "lines": lines,
            "extras": {key: random.randrange(5) for key in random.sample("abc", random.randrange(3))},
        }
        yield with_nulls(random, order, "id", "ts", "customer", "product")


def payments(random: Random) -> Iterable[Record]:
    for index, time in enumerate(event_times(random, 250)):
        payment = {
            "id": index,
            "ts": text_of(time),
            "order_id": index * 6 // 5 + random.randint(-8, 8),
            "customer": random.choice([*CUSTOMERS[1:], "gus"]),
            "region": random.choice(["north", "south", "east"]),
            "amount": random.randint(1, 20_000) / 100,
        }
        yield with_nulls(random, payment, "id", "ts", "customer")


def ticks(random: Random) -> Iterable[Record]:
    for index, time in enumerate(event_times(random, 400)):
        yield {"id": index, "ts": text_of(time), "symbol": random.choice("ABC"), "price": random.randint(1, 20)}


def strays(random: Random) -> Iterable[Record]:
    """Flink sends a watermark at once if it has moved by more than 200 ms, so whole seconds make lateness exact."""
    seconds = random.sample(range(900), 300)
    seconds.sort(key=lambda second: second + random.choice([0, 0, 0, 10, 25, 70]))
    for index, time in enumerate(START + timedelta(seconds=second) for second in seconds):
        yield {"id": index, "ts": text_of(time), "symbol": random.choice("ABC"), "price": random.randint(1, 20)}


def visits(random: Random) -> Iterable[Record]:
    """These span the days around both changes of Europe's clocks."""
    spans = (START - timedelta(days=2), datetime(2026, 10, 23))
    minutes = sorted(random.sample(range(4 * 24 * 60), 150))
    for index, time in enumerate(start + timedelta(minutes=minute) for start in spans for minute in minutes):
        millis = (time - datetime(1970, 1, 1)) // timedelta(milliseconds=1)
        yield {"id": index, "millis": millis, "page": random.choice(["home", "cart"])}


def changes(random: Random, versions: Iterable[tuple[object, Record]], deletes: float) -> Iterable[Record]:
    """Turns versions of keyed rows into Debezium's records."""
    table: dict[object, Record] = {}
    for key, row in versions:
        before = table.pop(key, None)
        if before and random.random() < deletes:
            yield {"before": before, "after": None, "op": "d"}
        else:
            table[key] = row
            yield {"before": before, "after": row, "op": "u" if before else random.choice("cr")}


def enveloped(change: Record) -> Record:
    """Adds Debezium's description of the source, and Kafka Connect's wrapper."""
    source = {"ts_ms": 1_774_742_400_123, "db": "shop", "table": "products"}
    return {"schema": {"type": "struct"}, "payload": {**change, "source": source}}


def products(random: Random) -> Iterable[tuple[object, Record]]:
    for version in range(120):
        product = {
            "id": random.randrange(2, 20),
            "version": version,
            "category": random.choice(["toys", "food", "tools"]),
            "stock": random.randrange(30),
            "cost": random.randint(1, 9000) / 100,
        }
        yield product["id"], with_nulls(random, product, "id", "version")


def rates(random: Random) -> Iterable[tuple[object, Record]]:
    for time in sorted(event_times(random, 300))[5::5]:
        currency = random.choice(CURRENCIES[:3])
        yield currency, {"currency": currency, "rate": random.randint(1, 30_000) / 10**4, "ts": text_of(time)}


def clear_written(directory: Path) -> None:
    """Empties the folder for the tables that scripts write, so that neither engine reads the other's rows."""
    shutil.rmtree(directory / "written", ignore_errors=True)
    (directory / "written").mkdir()


def write_inputs(directory: Path, seed: int) -> None:
    def random(name: str) -> Random:
        return Random(f"{name} {seed}")

    scalars = [scalar_row(random(f"scalars {index}"), index) for index in range(80)]
    files = {
        "scalars": scalars,
        "orders": orders(random("orders")),
        "payments": payments(random("payments")),
        "ticks": ticks(random("ticks")),
        "strays": strays(random("strays")),
        "visits": visits(random("visits")),
        "products": changes(random("deletes"), products(random("products")), 0.25),
        "envelopes": map(enveloped, changes(random("deletes"), products(random("products")), 0.25)),
        "rates": changes(random("deletes"), rates(random("rates")), 0),
        "quotes": (row for _, row in rates(random("rates"))),
    }
    for name, records in files.items():
        (directory / f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    (directory / "loose.jsonl").write_text(LOOSE_JSON.replace("\n", " ") + "\n")
    (directory / "loose.csv").write_text(LOOSE_CSV)
    with (directory / "cells.csv").open("w", newline="") as file:
        columns = ["id", "p", "i", "x", "d", "s", "dt", "ts", "ltz"]
        csv.writer(file).writerows(["n/a" if row[name] is None else row[name] for name in columns] for row in scalars)
