"""Finds meson's tests for a guest, and turns what they printed there into TAP."""

import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from guest import Program, introspect

TAP_CASE = re.compile(r"(ok|not ok)\b *\d* *-? *(.*)")
TAP_PLAN = re.compile(r"1\.\.(\d+)")


def select_tests(build: Path, wanted: list[str]) -> list[Program]:
    """Each word is a suite or a pattern of tests, and may end in a colon and their arguments."""
    outputs = {target["id"]: target["filename"] for target in introspect(build, "targets")}
    tests = introspect(build, "tests")
    programs = []
    for word in wanted:
        name, _, arguments = word.partition(":")
        found = [
            Program(
                test["name"],
                test["cmd"] + list(filter(None, arguments.split(","))),
                Path(test["workdir"] or build),
                dict(test["env"]),
                [Path(path) for target in test["depends"] for path in outputs[target]],
                test["timeout"],
                test["protocol"] == "tap",
            )
            for test in tests
            if fnmatchcase(test["name"], name) or any(s.endswith(f":{name}") for s in test["suite"])
        ]
        if not found:
            sys.exit(f"{build} has no suite or test named {name}")
        programs += found
    return programs


def tap_lines(program: Program, title: str, console: Path) -> Iterator[tuple[str, str]]:
    """Each is "ok", "not ok" or "#", and its text."""
    verdicts = []
    planned = 0
    for line in program.output.splitlines():
        if program.prints_tap and (case := TAP_CASE.match(line)):
            verdicts.append(case[1])
            yield case[1], f"{title}: {case[2]}"
        elif program.prints_tap and (plan := TAP_PLAN.match(line)):
            planned += int(plan[1])
            if plan[1] == "0":
                planned += 1
                verdicts.append("ok")
                yield "ok", title + line[plan.end() :]
        elif not line.startswith(("TAP version", "# ok - ", "# not ok - ")):
            yield "#", line.removeprefix("# ")
    if program.status is None:
        yield "not ok", f"{title}: the guest stopped; see {console}"
    elif program.status != 0 and "not ok" not in verdicts:
        yield "not ok", f"{title}: exit status {program.status}"
    elif not program.prints_tap:
        yield "ok", title
    elif len(verdicts) != planned or not verdicts:
        yield "not ok", f"{title}: ran {len(verdicts)} of {planned} cases"
