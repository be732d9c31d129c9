"""The command line of pfmsuite."""

from __future__ import annotations

import argparse
import fnmatch
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import DEVNULL
from typing import NoReturn

import suite_manifest
import suite_report
from suite_manifest import CLOCK, Conditions, ManifestError, Test, positive
from suite_run import Setting
from suite_schedule import Schedule

SHIPPED = Path(__file__).resolve().parent / "manifests"
USAGE_STATUS = 2
PROBE_STATUS = 42
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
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


def with_absolute_log_file(options: list[str]) -> list[str]:
    """pfmrun starts in each test's scratch directory, which would be deleted with the log."""
    words = list(options)
    for index, word in enumerate(options):
        name, equals, path = word.partition("=")
        if len(name) <= 2 or not "--log-file".startswith(name):
            continue
        if path.strip():
            words[index] = f"{name}={os.path.abspath(path)}"
        elif not equals and "".join(options[index + 1 : index + 2]).strip():
            words[index + 1] = os.path.abspath(options[index + 1])
    return words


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
    arguments, unknown = parser.parse_known_intermixed_args(words[:split])
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}; pfmrun's options go after --")
    return arguments, with_absolute_log_file(words[split + 1 :])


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
    return [os.path.abspath(path), *options]


def check_options(launcher: list[str], tests: list[Test]) -> None:
    """A mistyped option would pass for a known failure, and one like --help for a success."""
    users = {(): ""} | {tuple(test.options): f"[{test.name}]: " for test in tests
                        if test.options and not test.skip}
    for options, user in users.items():
        command = [*launcher, *options, "--", "/bin/sh", "-c", f"exit {PROBE_STATUS}"]
        if subprocess.call(command, stdin=DEVNULL, stdout=DEVNULL) != PROBE_STATUS:
            die(f"{user}pfmrun runs no program with these options: {' '.join(command[1:-4])}")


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


def run_suite(home: Path, version: str) -> int:
    arguments, options = parse_arguments(version)
    conditions = Conditions({word.strip().lower() for word in arguments.when})
    if suite_manifest.asks_for_clock(options):
        conditions.holding.add(CLOCK)
    manifests = [find_manifest(name) for name in [arguments.manifest, *arguments.amend]]
    tests = select(suite_manifest.load(manifests, arguments.directory, conditions), arguments.tests)
    launcher = find_launcher(arguments.pfmrun, home, options)
    check_options(launcher, tests)

    # A mistyped condition shows here.
    unused = sorted(conditions.named - conditions.holding - {CLOCK})
    notes = [f"keys with 'if {name}' are not applied without --when {name}" for name in unused]
    setting = Setting(arguments.directory.resolve(), launcher, arguments.time_factor)
    schedule = Schedule(manifests[0].stem, tests, arguments.junit)
    results = schedule.run(setting, arguments.jobs, notes)
    return int(any(result.verdict in suite_report.BAD for result in results))


def interrupt(*_: object) -> NoReturn:
    """Later signals do nothing, so that the tests are ended and the report is written."""
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt


def reset_inherited_state() -> None:
    """A daemon or a batch system may leave state that would change the tests' results."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    sys.stdout = sys.stdout or open(os.devnull, "w")
    sys.stderr = sys.stderr or open(os.devnull, "w")


def main(home: Path, version: str) -> int:
    reset_inherited_state()
    for number in STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, interrupt)
    sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return run_suite(home, version)
    except KeyboardInterrupt:
        print("Bail out! interrupted")
        return USAGE_STATUS
    except (ManifestError, OSError) as error:
        die(str(error))
