"""Compares millrace's SQL with Flink's. ./run flink-sql builds both, and calls this."""

import argparse
import sys
from contextlib import closing
from pathlib import Path

from compare_connectors import compare_connectors
from compare_programs import compare_programs
from compare_queries import compare_queries
from flink import Flink, export_programs
from inputs import write_inputs
from millrace import Millrace
from report import Report


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run flink-sql", description="Compares millrace's SQL with Flink's.")
    parser.add_argument("suite", nargs="?", choices=["queries", "connectors", "programs"], help="run only this suite")
    parser.add_argument("--only", default="", metavar="TEXT", help="run only the cases with this text in their names")
    parser.add_argument("--seed", type=int, default=1, help="the seed of the queries' inputs; the default is 1")
    for name in ("--program", "--directory", "--answers"):
        parser.add_argument(name, type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--java", action="append", help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> bool:
    options = parse_options()
    options.directory.mkdir(parents=True, exist_ok=True)
    millrace = Millrace(options.program.resolve(), options.directory)
    report = Report()
    if options.suite in (None, "programs"):
        compare_programs(export_programs(options.java, options.directory), millrace, options.only, report)
    write_inputs(options.directory, options.seed)
    with closing(Flink(options.java, options.directory, options.answers)) as flink:
        if options.suite in (None, "queries"):
            compare_queries(flink, millrace, options.only, report)
        if options.suite in (None, "connectors"):
            compare_connectors(flink, millrace, options.only, report)
    return report.finish(is_whole=not options.suite and not options.only)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
