"""compare.py FRONTEND COMMAND... -- [GROUP]...: holds the transcript against perfmon2's own.

Each group is a case. It fails if a line differs and differences.txt does not list it, or if a
listed difference has gone; it then prints the lines to add to that file, or to remove from it.
"""

import difflib
import os
import re
import subprocess
import sys
from fnmatch import fnmatchcase
from itertools import zip_longest
from pathlib import Path

HERE = Path(__file__).parent
PAGE = HERE.parents[2] / "docs/differences.md"
FRONTENDS = {"relinked", "dropin", "preload", "static", "i386"}
SCOPES = {
    "all": FRONTENDS,
    "inside": {"relinked", "dropin", "preload"},
    "seccomp": {"static", "i386"},
    **{name: {name} for name in FRONTENDS},
}
LAB_CPU = os.environ.get("PFMCOMPAT_LAB")
CLOCK_MAP = "RETIRED_INSTRUCTIONS=task-clock,CPU_CLK_UNHALTED=task-clock"


def group_of(line):
    return re.split("[:,]", line)[0]


def listed_differences(frontend):
    """The frontend's - and + lines, those of them that are races, and every row's words."""
    lines, races, rows, applies, is_race = [], [], [], False, False
    for line in (HERE / "differences.txt").read_text().splitlines():
        if heading := re.fullmatch(r"@ ([a-z0-9 ]+)(, at times)?: (.+)", line):
            applies = any([frontend in SCOPES[scope] for scope in heading[1].split()])
            is_race = bool(heading[2])
            rows.append(heading[3])
        elif line.startswith(("- ", "+ ")):
            lines += [line] * applies
            races += [line] * (applies and is_race)
        elif line and not line.startswith("#"):
            sys.exit(f"differences.txt: cannot read {line!r}")
    return lines, races, rows


def differences(expected, actual):
    changes = difflib.SequenceMatcher(None, expected, actual, autojunk=False).get_opcodes()
    if len(expected) == len(actual):
        changes = [("", i, i + 1, i, i + 1) for i in range(len(actual))]
    for _, start, end, our_start, our_end in changes:
        for theirs, ours in zip_longest(expected[start:end], actual[our_start:our_end]):
            if theirs != ours:
                yield from [f"- {theirs}"] * bool(theirs) + [f"+ {ours}"] * bool(ours)


def matches(line, pattern):
    return fnmatchcase(line, re.sub(r"[?[]", r"[\g<0>]", pattern))


def complaints(found, listed, races, frontend):
    unlisted, gone = [], list(listed)
    for line in found:
        if match := next((pattern for pattern in gone if matches(line, pattern)), None):
            gone.remove(match)
        else:
            unlisted.append(line)
    if unlisted:
        yield f"Mend these, or add them to {HERE}/differences.txt under their row:"
        yield from unlisted
    if gone := [line for line in gone if line not in races]:
        yield f"These have gone for {frontend}; remove them from {HERE}/differences.txt:"
        yield from gone


def reason_to_skip(group):
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    if group.startswith("count.") and not LAB_CPU:
        return "it needs the lab's PMU"
    if group == "cpu" and not {0, 1} <= os.sched_getaffinity(0):
        return "there is only one CPU"
    if group == "cpu" and os.geteuid() != 0 and paranoid > 0:
        return "this user may not count a whole CPU"
    return None


def run(command):
    variables = {name: os.environ[name] for name in os.environ if "PFM" not in name}
    variables |= {"PFMCOMPAT_FS_SOCKET": "off", "PFMCOMPAT_MAP": "" if LAB_CPU else CLOCK_MAP}
    limited = ["timeout", "-s", "KILL", "120", *command]
    return subprocess.run(
        limited, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )


def main():
    end = sys.argv.index("--")
    frontend, command, wanted = sys.argv[1], sys.argv[2:end], tuple(sys.argv[end + 1 :]) or ""
    original = (HERE / "perfmon2-2.82.txt").read_text().splitlines()
    listed, races, rows = listed_differences(frontend)
    groups = dict.fromkeys(map(group_of, original))
    page = " ".join(PAGE.read_text().split())

    problems = [f"{PAGE} no longer says: {row}" for row in rows if row not in page]
    problems += [f"{line} is of no group" for line in listed if group_of(line[2:]) not in groups]
    results = [("every_listed_difference_has_its_row", problems)]
    for group in (group for group in groups if group.startswith(wanted)):
        if reason := reason_to_skip(group):
            results.append((f"{group} # SKIP {reason}", []))
            continue
        done = run([*command, group])
        expected = [line for line in original if group_of(line) == group]
        found = differences(expected, done.stdout.splitlines())
        admitted = [line for line in listed if group_of(line[2:]) == group]
        problems = [*complaints(found, admitted, races, frontend)]
        if done.returncode != 0:
            problems.append(f"exit status {done.returncode}: {done.stderr}")
        results.append((group, problems))

    print(f"1..{len(results)}")
    for number, (name, problems) in enumerate(results, 1):
        print(f"{'not ok' if problems else 'ok'} {number} - {name}")
        for line in "\n".join(problems).splitlines():
            print("#", line)
    return any(problems for _, problems in results)


if __name__ == "__main__":
    sys.exit(main())
