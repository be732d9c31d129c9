"""The command line of pfmsuite."""

from __future__ import annotations

import argparse
import dataclasses
import fnmatch
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NoReturn

import suite_manifest
import suite_report
from suite_manifest import ManifestError, Test, positive
from suite_run import Result, Setting, judge, stopping

SHIPPED = Path(__file__).resolve().parent / "manifests"
USAGE_STATUS = 2
EPILOG = """\
examples:
  pfmsuite libpfm-v2 examples_v2.x -- --clock       on a machine with no PMU
  pfmsuite libpfm-v2 examples_v2.x 'task*' self     only these
  pfmsuite ours.ini tests -j 4 --junit results.xml

The exit status is 0 if every test did as the manifest says, 1 if not, and 2 if
the tests could not be run. See pfmsuite(1)."""


def die(message: str) -> NoReturn:
    print(f"pfmsuite: {suite_report.printable(message)}", file=sys.stderr)
    sys.exit(USAGE_STATUS)


def shipped_names() -> str:
    return ", ".join(sorted(path.stem for path in SHIPPED.glob("*.ini")))


def jobs(text: str) -> int:
    positive(text)
    return int(text)


def parse_arguments(version: str) -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        prog="pfmsuite",
        usage="%(prog)s [options] MANIFEST DIRECTORY [TEST...] [-- PFMRUN-OPTION...]",
        description="Run prebuilt perfmon2 test programs under pfmrun, and print TAP.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("manifest", metavar="MANIFEST", help=f"a file, or one of {shipped_names()}")
    add("directory", metavar="DIRECTORY", type=Path, help="where the programs are")
    add("tests", metavar="TEST", nargs="*", help="names or shell patterns (default: all)")
    add("--amend", metavar="MANIFEST", action="append", default=[], help="read this one on top")
    add("--when", metavar="CONDITION", action="append", default=[], help="apply 'KEY if CONDITION'")
    add("--junit", metavar="FILE", type=Path, help="also write JUnit XML")
    add("-j", "--jobs", metavar="N", type=jobs, default=1, help="tests at a time (default: 1)")
    add("--time-factor", metavar="X", type=positive, default=1, help="multiply the time limits")
    add("--pfmrun", metavar="PATH", help="(default: beside pfmsuite, or in PATH)")
    add("--version", action="version", version=f"pfmsuite (pfmcompat) {version}")

    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    return parser.parse_intermixed_args(words[:split]), words[split + 1 :]


def find_manifest(name: str) -> Path:
    for path in (Path(name), SHIPPED / f"{name.lower()}.ini"):
        if path.exists() and not path.is_dir():
            return path
    die(f"{name} is neither a file nor one of {shipped_names()}")


def find_launcher(given: str | None, home: Path, options: list[str]) -> list[str]:
    nearby = [home, home.parent / "pfmrun"]  # installed, and in the build tree
    search = os.pathsep.join([*map(str, nearby), os.environ.get("PATH", "")])
    path = shutil.which(given or "pfmrun", path=search)
    if path is None:
        die(f"{given or 'pfmrun'} was not found: give its path with --pfmrun")
    launcher = [os.path.abspath(path), *options]
    # Otherwise a mistyped option would pass for every known failure.
    if subprocess.run([*launcher, "--", "true"], stdin=subprocess.DEVNULL, check=False).returncode:
        die("pfmrun does not run with these options")
    return launcher


def select(tests: list[Test], wanted: list[str]) -> list[Test]:
    def matches(test: Test, pattern: str) -> bool:
        return test.name == pattern or fnmatch.fnmatchcase(test.name, pattern)

    for pattern in wanted:
        if not any(matches(test, pattern) for test in tests):
            die(f"there is no test {pattern}")
    chosen = [test for test in tests if not wanted or any(matches(test, each) for each in wanted)]
    if all(test.skip for test in chosen):
        die("there is nothing to run: " + (chosen[0].skip if chosen else "no program was found"))
    return chosen


def run_all(tests: list[Test], setting: Setting, workers: int) -> list[Result]:
    results: list[Result] = []
    print(f"TAP version 13\n1..{len(tests)}", flush=True)
    pool = ThreadPoolExecutor(workers)
    try:
        for result in pool.map(lambda test: judge(test, setting), tests):
            print(suite_report.tap(len(results) + 1, result), flush=True)
            # Only the end of the output is needed from here on.
            kept = result.output[-suite_report.JUNIT_OUTPUT_CHARACTERS :]
            results.append(dataclasses.replace(result, output=kept))
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)
    print(f"# {suite_report.summary(results)}", flush=True)
    return results


def run_suite(home: Path, version: str) -> int:
    arguments, options = parse_arguments(version)
    conditions = {word.strip().lower() for word in arguments.when}
    if "--clock" in options:
        conditions.add(suite_manifest.CLOCK)
    manifests = [find_manifest(name) for name in [arguments.manifest, *arguments.amend]]
    tests = select(suite_manifest.load(manifests, arguments.directory, conditions), arguments.tests)
    launcher = find_launcher(arguments.pfmrun, home, options)
    if arguments.junit:
        arguments.junit.open("ab").close()  # fails now, and not after a long run

    setting = Setting(arguments.directory.resolve(), launcher, arguments.time_factor)
    results = run_all(tests, setting, arguments.jobs)
    if arguments.junit:
        arguments.junit.write_bytes(suite_report.junit(manifests[0].stem, results))
    return int(any(result.verdict in suite_report.BAD for result in results))


def main(home: Path, version: str) -> int:
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        return run_suite(home, version)
    except KeyboardInterrupt:
        print("Bail out! interrupted")
        return USAGE_STATUS
    except (ManifestError, OSError) as error:
        die(str(error))
