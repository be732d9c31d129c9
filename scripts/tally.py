"""Counts single test cases in meson's JSON logs and in TAP files, and prints the closing line."""

from __future__ import annotations

import argparse
import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Iterator, NamedTuple

TAP_CASE = re.compile(r"(not )?ok\b *\d* *-? *(.*)")
TAP_SKIP = re.compile(r"#\s*skip", re.IGNORECASE)


class Case(NamedTuple):
    outcome: str  # passed, failed or skipped
    title: str


def tap_cases(program: str, output: str) -> Iterator[Case]:
    for line in output.splitlines():
        if match := TAP_CASE.fullmatch(line):
            outcome = "skipped" if TAP_SKIP.search(line) else "failed" if match[1] else "passed"
            yield Case(outcome, f"{program}: {match[2]}")
        elif line.startswith("1..0"):
            yield Case("skipped", f"{program}: {line[4:].strip()}")


def meson_cases(log: str) -> Iterator[Case]:
    """A program's own verdict counts too where its cases do not show it, as after a crash."""
    for line in log.splitlines():
        test = json.loads(line)
        output = test.get("stdout") or ""
        cases = list(tap_cases(test["name"], output))
        yield from cases
        if test["result"] not in ("OK", "SKIP"):
            if all(case.outcome != "failed" for case in cases):
                yield Case("failed", f"{test['name']}: {test['result']}")
        elif not cases and test["result"] == "OK":
            yield Case("passed", test["name"])
        elif not cases:
            yield Case("skipped", f"{test['name']}: {' '.join(output.split()[-30:])}")


def stage_cases(path: Path) -> Iterator[Case]:
    text = path.read_text(errors="replace")
    program = "guest" if path.stem == "lab" else "tests"
    for case in meson_cases(text) if path.suffix == ".json" else tap_cases(program, text):
        yield Case(case.outcome, f"{path.stem}: {case.title}")


def refuse_skips(cases: list[Case], allowed: Path) -> list[Case]:
    lines = [line.strip() for line in allowed.read_text().splitlines()]
    patterns = [re.compile(line) for line in lines if line and not line.startswith("#")]
    return [
        Case("failed", f"{case.title} (not in {allowed})")
        if case.outcome == "skipped" and not any(p.search(case.title) for p in patterns)
        else case
        for case in cases
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a folder of STAGE.json and STAGE.tap files")
    parser.add_argument("--allowed-skips", type=Path, help="fail skips that match no line of this")
    parser.add_argument("--failed", action="append", default=[], help="a stage that failed")
    arguments = parser.parse_args()

    cases = [case for path in sorted(arguments.results.iterdir()) for case in stage_cases(path)]
    explained = {case.title.split(":")[0] for case in cases if case.outcome == "failed"}
    cases += [Case("failed", f"{s}: see above") for s in arguments.failed if s not in explained]
    if arguments.allowed_skips:
        cases = refuse_skips(cases, arguments.allowed_skips)

    reasons = (TAP_SKIP.split(case.title)[-1] for case in cases if case.outcome == "skipped")
    for reason, count in Counter(map(str.strip, reasons)).most_common():
        print(f"SKIPPED {count:4}: {reason}")
    for case in cases:
        if case.outcome == "failed":
            print(f"FAILED {case.title}")
    totals = Counter(case.outcome for case in cases)
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return 1 if totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
