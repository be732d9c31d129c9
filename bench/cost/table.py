#!/usr/bin/python3 -B
"""Counts the instructions, the kernel's included, that each piece of work takes in the lab.

The probes beside this file do the work on two hardware counters, and check that it was done.
Exits with 1 if a probe fails. A missed target is no error.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
CPUS = ["opteron", "skylake"]
PEERS = ["papi", "perf"]
OURS = ["relinked", "dynamic", "static"]
UNDER_PFMRUN = ["dynamic", "static"]
SIDES = [*PEERS, "floor", *OURS]
WITH_PAPI = ("papi", "floor", *OURS)

Figures = dict[str, dict[str, int | None]]  # by work and side; None if the probe failed


@dataclass(frozen=True)
class Work:
    text: str
    sides: tuple[str, ...]
    perfmon2: int | None = None  # recorded on a perfmon2 kernel, on the lab's Opteron
    target: tuple[float, str] | None = None  # for a relinked program: a factor, and of what


WORKS = {
    "start-up": Work("to the first context", ("papi", *OURS), 38_558, (0.25, "papi")),
    "read": Work("a read of the caller's own counters", WITH_PAPI, 562, (0.5, "papi")),
    "start-stop": Work("a start and a stop", WITH_PAPI, 773, (0.5, "perfmon2")),
    "cycle": Work("write, load, start, read, stop, unload", WITH_PAPI, 3_889, (0.5, "papi")),
    "create-close": Work("create, count, close", WITH_PAPI, 15_820, (0.5, "papi")),
    "create-close-kept": Work("the same on perf events that stay open", ("floor",)),
    "overflow": Work("an overflow, its handler, the restart", WITH_PAPI, 3_188, (1.5, "papi")),
    "overflow-relayed": Work("the same with a second signal, for the message", ("floor",)),
    "sample": Work("a sample into the buffer", ("perf", "floor", *OURS), 720, (1, "perf")),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench --lab",
        description=__doc__,
        epilog="\n".join(f"  {name:18} {work.text}" for name, work in WORKS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("works", nargs="*", metavar="WORK", help="one of those below; default: all")
    add("--cpu", action="append", metavar="NAME", help=f"default: {' and '.join(CPUS)}")
    add("--side", action="append", choices=SIDES, help="default: all")
    add("--json", action="store_true", help="print JSON in place of the table")
    arguments = parser.parse_intermixed_args()
    for name in set(arguments.works).difference(WORKS):
        parser.error(f"{name} is none of {', '.join(WORKS)}")
    return arguments


def measure(cpu: str, probes: list[tuple[str, str]]) -> Figures:
    build = SOURCE / os.environ.get("BUILD_DIR", "build")
    script = []
    for work, side in probes:
        launcher = ["pfmrun"] if side in UNDER_PFMRUN else []
        command = shlex.join([*launcher, str(build / "bench/cost" / side), work])
        if work == "start-up":
            script.append(f"{command} >/dev/null")  # fills the page cache
        script.append(f"echo {work} {side} $({command})")
    lab = [str(SOURCE / "tests/lab/run"), "--cpu", cpu, "--exec", "sh", "-c", "\n".join(script)]
    done = subprocess.run(lab, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.returncode)
    figures: Figures = {}
    for line in done.stdout.splitlines():
        work, side, *figure = line.split()
        figures.setdefault(work, {})[side] = int(figure[0]) if figure else None
    return figures


def ratio(ours: int | None, peer: int | None) -> str:
    return f"{ours / peer:.2f}" if ours and peer else ""


def print_table(cpu: str, figures: Figures) -> None:
    columns = ["perfmon2", *SIDES]
    table = [[cpu, *columns, "/peer", "/floor", "target", ""]]
    for name, measured in figures.items():
        work = WORKS[name]
        row = dict(measured)
        if work.perfmon2:
            row["perfmon2"] = work.perfmon2
        cells = {side: "failed" if n is None else f"{n:,}" for side, n in row.items()}
        ours = row.get("relinked")
        peer = row.get("papi") or row.get("perf")
        target = verdict = ""
        if work.target:
            factor, side = work.target
            target = f"{factor}x {side}"
            if ours and (base := row.get(side)):
                verdict = "met" if ours <= factor * base else "missed"
        ratios = [ratio(ours, peer), ratio(ours, row.get("floor"))]
        table.append([name, *(cells.get(side, "") for side in columns), *ratios, target, verdict])
    widths = [max(map(len, column)) for column in zip(*table)]
    for name, *rest in table:
        print(name.ljust(widths[0]), *map(str.rjust, rest, widths[1:]), sep="  ")
    print(flush=True)


def main() -> int:
    arguments = parse_arguments()
    probes = [
        (name, side)
        for name in arguments.works or WORKS
        for side in WORKS[name].sides
        if side in (arguments.side or SIDES)
    ]
    results = {}
    for cpu in arguments.cpu or CPUS:
        results[cpu] = measure(cpu, probes)
        if not arguments.json:
            print_table(cpu, results[cpu])
    if arguments.json:
        print(json.dumps(results, indent=2))
    return any(None in row.values() for figures in results.values() for row in figures.values())


if __name__ == "__main__":
    sys.exit(main())
