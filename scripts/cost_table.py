#!/usr/bin/env python3
"""Gathers the JSON reports of `hauberk bench`, one for each program, into tables in Markdown."""

import argparse
import json
import math
import statistics
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Row = tuple[str, dict[str, str]]


def percent(ratio: float, places: int = 1) -> str:
    return f"{100 * (ratio - 1):+.{places}f}"


def interval(ratio: float, low: float, high: float) -> str:
    return f"{percent(ratio)} ({percent(low)} to {percent(high)})"


def comparisons(part: Json) -> dict[str, Json]:
    """Of a report or of one workload, with the control."""
    control = part["control"]
    control = [control.get("comparison", control)] if control else []
    return {each["name"]: each for each in part["comparisons"] + control}


def parts_of(report: Json) -> dict[str, Json]:
    """Workloads in the same unit are averaged. Requests and printed figures each have their own."""
    workloads = report["workloads"]
    if any(each["per_request"] or each["metric"] == "output" for each in workloads):
        return {f"{report['recipe']}, {each['name']}": each for each in workloads}
    return {report["recipe"]: report}


def time_rows(report: Json) -> Iterator[Row]:
    for title, part in parts_of(report).items():
        yield (
            title,
            {
                name: interval(it["ratio"], it["low"], it["high"])
                for name, it in comparisons(part).items()
            },
        )


def round_logs(part: Json, name: str, base: str) -> list[float]:
    """The logarithm of each round's ratio, averaged over the workloads."""
    logs = []
    for workload in part.get("workloads", [part]):
        values = {each["name"]: each["values"] for each in workload["results"]}
        logs.append([math.log(a / b) for a, b in zip(values[name], values[base], strict=True)])
    return [statistics.mean(each) for each in zip(*logs, strict=True)]


def sysroot_row(title: str, part: Json) -> Row:
    """The cost on each libc against its own plain build. The rounds must share no link order."""
    glibc = round_logs(part, "default", "plain")
    sysroot = round_logs(part, "sysroot", "plain-sysroot")
    # All columns have the same rounds, so the report's own interval gives Student's factor.
    known = comparisons(part)["default"]
    factor = math.log(known["high"] / known["ratio"]) / (statistics.stdev(glibc) or 1)

    def cell(logs: list[float]) -> str:
        mean, margin = statistics.mean(logs), factor * statistics.stdev(logs)
        return interval(math.exp(mean), math.exp(mean - margin), math.exp(mean + margin))

    points = math.exp(statistics.mean(sysroot)) - math.exp(statistics.mean(glibc))
    spread = statistics.stdev(
        math.exp(a) - math.exp(b) for a, b in zip(sysroot, glibc, strict=True)
    )
    return title, {
        "`default` on glibc": cell(glibc),
        "On the sysroot": cell(sysroot),
        "Difference, points": f"{100 * points:+.1f} ± {100 * factor * spread:.1f}",
        "Plain sysroot against plain glibc": cell(round_logs(part, "plain-sysroot", "plain")),
    }


def mean_row(reports: list[Json]) -> Row:
    """The programs' errors are independent, so their margins add as squares."""
    cells = {}
    for name in dict.fromkeys(name for report in reports for name in comparisons(report)):
        found = [comparisons(report)[name] for report in reports if name in comparisons(report)]
        mean = math.prod(it["ratio"] for it in found) ** (1 / len(found))
        margin = math.exp(
            math.hypot(*(math.log(it["high"] / it["ratio"]) for it in found)) / len(found)
        )
        cells[name] = interval(mean, mean / margin, mean * margin)
        if len(found) < len(reports):
            cells[name] += f", of {len(found)}"
    return f"Geometric mean of {len(reports)} programs", cells


def code_row(report: Json) -> Row:
    base, *others = report["variants"]
    sized = [each for each in others if each["code_bytes"] and base["code_bytes"]]
    return report["recipe"], {
        each["name"]: percent(each["code_bytes"] / base["code_bytes"], 0) for each in sized
    }


def print_table(title: str, all_rows: Iterable[Row]) -> None:
    rows = [(label, cells) for label, cells in all_rows if cells]
    names = sorted(
        dict.fromkeys(name for _, cells in rows for name in cells),
        key=lambda name: name == "(control)",
    )
    print(f"| {title} | {' | '.join(names)} |\n|---|{'--:|' * len(names)}")
    for label, cells in rows:
        print(f"| {label} | {' | '.join(cells.get(name, '') for name in names)} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path)
    parser.add_argument(
        "--mean", default="", help="the recipes of the geometric mean, separated by spaces"
    )
    parser.add_argument(
        "--sysroots", action="store_true", help="the reports are those of `make bench-sysroot`"
    )
    arguments = parser.parse_args()
    reports = [json.loads(path.read_text()) for path in arguments.reports]
    averaged = [report for report in reports if report["recipe"] in arguments.mean.split()]

    if arguments.sysroots:
        parts = [part for report in reports for part in parts_of(report).items()]
        print_table("Added cost, %", (sysroot_row(*part) for part in parts))
    else:
        rows = [row for report in reports for row in time_rows(report)]
        print_table("Added time, %", [*rows, mean_row(averaged)])
        print_table("Added code, %", map(code_row, reports))
    machines = [report["machine"] for report in reports]
    for line in sorted(
        {f"{it['date'][:10]}, {it['processor']}, Linux {it['kernel']}" for it in machines}
    ):
        print(line)
    for report in reports:
        for note in report["warnings"] + report["flaws"]:
            print(f"{report['recipe']}: {note}")


if __name__ == "__main__":
    main()
