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
PEERS = ["papi", "perf", "libpfm"]
OURS = ["relinked", "dynamic", "static"]
UNDER_PFMRUN = ["dynamic", "static"]
SIDES = [*PEERS, "floor", *OURS]
WITH_PAPI = ("papi", "floor", *OURS)
WITH_FLOOR = ("floor", *OURS)
ABOVE_FLOOR = 1.25
EVENT_API = ("libpfm", "relinked")

# A run that is thrown away fills the page cache, and takes the kernel's wait for its first event.
FIRST_CALLS = ["start-up", "process", "first-events"]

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
    "overflow-reset": Work("the same with one signal, a read and a new period", ("floor",)),
    "sample": Work("a sample into the buffer", ("perf", "floor", *OURS), 720, (1, "perf")),
    "sample-bare": Work("the same with no counts, CPU or monitor", ("floor",)),
    "process": Work("a whole process that counts briefly", ("papi", "relinked", "dynamic")),
    "read-child": Work("a read of a stopped child's counters", WITH_FLOOR),
    "block": Work("an overflow that blocks a child, and the restart", WITH_FLOOR),
    "switch": Work("a switch of sets after a millisecond", WITH_FLOOR),
    "first-events": Work("pfm_initialize, 9 lookups and 3 dispatches", EVENT_API),
    "lookup": Work("pfm_find_full_event", EVENT_API),
    "dispatch": Work("pfm_dispatch_events of 3 events", EVENT_API),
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
    add("--libpfm", type=Path, metavar="DIR",
        help="the folder of libpfm 3.10's own libpfm.so.3, which runs on the Opteron")
    add("--json", action="store_true", help="print JSON in place of the table")
    arguments = parser.parse_intermixed_args()
    for name in set(arguments.works).difference(WORKS):
        parser.error(f"{name} is none of {', '.join(WORKS)}")
    if arguments.libpfm and not (arguments.libpfm / "libpfm.so.3").exists():
        parser.error(f"{arguments.libpfm} has no libpfm.so.3")
    return arguments


def command_of(work: str, side: str, libpfm: Path | None) -> str:
    probes = SOURCE / os.environ.get("BUILD_DIR", "build") / "bench/cost"
    launcher = ["pfmrun"] if side in UNDER_PFMRUN else []
    if side == "libpfm" and libpfm:
        launcher = ["env", f"LD_LIBRARY_PATH={libpfm.resolve()}"]
    probe = "events" if WORKS[work].sides == EVENT_API else side
    return shlex.join([*launcher, str(probes / probe), work])


def measure(cpu: str, probes: list[tuple[str, str]], libpfm: Path | None) -> Figures:
    script = []
    for work, side in probes:
        if side == "libpfm" and not (libpfm and cpu == "opteron"):
            continue
        command = command_of(work, side, libpfm)
        if work in FIRST_CALLS:
            script.append(f"{command} >/dev/null")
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


def judge(work: Work, row: dict[str, int | None]) -> tuple[str, str]:
    """Gives the target and the verdict. A target below the floor gives way to one just above it."""
    if not work.target:
        return "", ""
    factor, side = work.target
    ours, base, floor = row.get("relinked"), row.get(side), row.get("floor")
    if base and floor and factor * base < floor:
        factor, side, base = ABOVE_FLOOR, "floor", floor
    verdict = ("met" if ours <= factor * base else "missed") if ours and base else ""
    return f"{factor}x {side}", verdict


def print_table(cpu: str, figures: Figures) -> None:
    columns = ["perfmon2", *(s for s in SIDES if any(s in row for row in figures.values()))]
    table = [[cpu, *columns, "/peer", "/floor", "target", ""]]
    for name, measured in figures.items():
        work = WORKS[name]
        row = dict(measured)
        if work.perfmon2:
            row["perfmon2"] = work.perfmon2
        cells = {side: "failed" if n is None else f"{n:,}" for side, n in row.items()}
        ours = row.get("relinked")
        peer = next((row[side] for side in PEERS if side in row), None)
        ratios = [ratio(ours, peer), ratio(ours, row.get("floor"))]
        figures_shown = [cells.get(side, "") for side in columns]
        table.append([name, *figures_shown, *ratios, *judge(work, row)])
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
        results[cpu] = measure(cpu, probes, arguments.libpfm)
        if not arguments.json:
            print_table(cpu, results[cpu])
    if arguments.json:
        print(json.dumps(results, indent=2))
    return any(None in row.values() for figures in results.values() for row in figures.values())


if __name__ == "__main__":
    sys.exit(main())
