"""Runs one test under pfmrun, in a scratch directory and a session of its own, and judges it."""

from __future__ import annotations

import contextlib
import enum
import os
import pty
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from suite_manifest import Span, Test

MAX_OUTPUT_BYTES = 256 << 20
KEYS_AFTER_SECONDS = 4
SCREEN_READS = 64  # at a time, so that a flood cannot keep us from the time limit

WORK = """\
import sys, time
while time.process_time() < float(sys.argv[1]):
    sum(range(20000))
"""

stopping = threading.Event()


class Mismatch(Exception):
    pass


class Verdict(enum.Enum):
    PASS = "passed"
    FAIL = "failed"
    SKIP = "skipped"
    KNOWN_FAILURE = "failed as known"
    UNEXPECTED_PASS = "passed unexpectedly"


@dataclass(frozen=True)
class Setting:
    directory: Path
    launcher: list[str]
    time_factor: float


@dataclass
class Run:
    output: str = ""
    status: int = 0  # negative for a signal
    cpu_ns: float = 0
    cut_short: str = ""


@dataclass(frozen=True)
class Result:
    test: Test
    verdict: Verdict
    problems: list[str]
    output: str = ""
    seconds: float = 0
    attempts: int = 0


class Scratch:
    """A test's files, and the placeholders that name them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.output = path / "output"
        self.input = path / "input"
        self.work = path / "work.py"
        self.places = {"{input}": [str(self.input)], "{work}": [sys.executable, str(self.work)]}
        self.work.write_text(WORK)

    def made_by_test(self, patterns: list[str]) -> list[Path]:
        """Each once, and none of ours: a line that is read twice would be counted twice."""
        found = dict.fromkeys(path for each in patterns for path in sorted(self.path.glob(each)))
        ours = (self.output, self.input, self.work)
        return [path for path in found if path.is_file() and path not in ours]

    def fill(self, text: str) -> str:
        for placeholder, words in self.places.items():
            text = text.replace(placeholder, " ".join(words))
        return text

    def fill_words(self, words: list[str]) -> list[str]:
        return [filled for word in words for filled in self.places.get(word, [self.fill(word)])]


class Terminal:
    """For a program that needs one: types its keys, and copies its screen to the output."""

    def __init__(self, keys: str, output: int) -> None:
        self.ours, self.theirs = pty.openpty()
        self.keys = f"{keys}\n".encode()
        self.output = output
        os.set_blocking(self.ours, False)

    def attend(self, may_type: bool) -> None:
        with contextlib.suppress(BlockingIOError):
            if may_type and self.keys:
                self.keys = self.keys[os.write(self.ours, self.keys) :]
        with contextlib.suppress(BlockingIOError):
            for _ in range(SCREEN_READS):
                os.write(self.output, os.read(self.ours, 4096).replace(b"\r", b""))

    def close(self) -> None:
        os.close(self.ours)
        os.close(self.theirs)


@dataclass(frozen=True)
class Surroundings:
    cwd: Path
    env: dict[str, str]
    stdin: int
    stdout: int
    stderr: int


@contextlib.contextmanager
def session(command: list[str], surroundings: Surroundings) -> Iterator[int]:
    """Gives the pid of a process whose whole group is ended afterwards."""
    process = subprocess.Popen(command, start_new_session=True, **vars(surroundings))
    try:
        yield process.pid
    finally:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def watch(pid: int, limit: float, output: Path, terminal: Terminal | None) -> Run:
    started = time.monotonic()
    while True:
        ended, status, usage = os.wait4(pid, os.WNOHANG)
        elapsed = time.monotonic() - started
        if terminal:
            terminal.attend(may_type=elapsed > KEYS_AFTER_SECONDS)
        if output.stat().st_size > MAX_OUTPUT_BYTES:
            return Run(cut_short=f"it printed more than {MAX_OUTPUT_BYTES >> 20} MiB")
        if ended:
            cpu_ns = (usage.ru_utime + usage.ru_stime) * 1e9
            return Run(status=os.waitstatus_to_exitcode(status), cpu_ns=cpu_ns)
        if elapsed > limit:
            return Run(cut_short=f"it was still running after {limit:g} s")
        if stopping.wait(min(0.1, 0.002 + elapsed / 20)):
            return Run(cut_short="the run was interrupted")


def read_output(test: Test, scratch: Scratch) -> str:
    parts = []
    for path in [scratch.output, *scratch.made_by_test(test.output_files)]:
        with path.open("rb") as file:
            parts.append(file.read(MAX_OUTPUT_BYTES).decode(errors="replace"))
    return "\n".join(parts)


def environment_for(test: Test, setting: Setting) -> dict[str, str]:
    env = dict(os.environ)
    if test.in_place:  # such tests start their neighbours by name
        env["PATH"] = f"{setting.directory}{os.pathsep}{env.get('PATH', os.defpath)}"
    if test.keys:
        env["TERM"] = "vt100"
    return env


def run_once(test: Test, setting: Setting) -> Run:
    with contextlib.ExitStack() as stack:
        scratch = Scratch(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pfmsuite"))))
        output = stack.enter_context(scratch.output.open("ab")).fileno()
        cwd = setting.directory if test.in_place else scratch.path
        env = environment_for(test, setting)
        surroundings = Surroundings(cwd, env, subprocess.DEVNULL, output, output)
        if test.background:
            helper = session(scratch.fill_words(test.background), surroundings)
            scratch.places["{pid}"] = [str(stack.enter_context(helper))]
        scratch.input.write_text(scratch.fill(test.input) + "\n")

        terminal = Terminal(test.keys, output) if test.keys else None
        if terminal:
            stack.callback(terminal.close)
            surroundings = replace(surroundings, stdin=terminal.theirs, stdout=terminal.theirs)
        program = [str(setting.directory / test.program), *scratch.fill_words(test.arguments)]
        command = [*setting.launcher, *test.options, "--", *program]
        pid = stack.enter_context(session(command, surroundings))
        run = watch(pid, test.timeout * setting.time_factor, scratch.output, terminal)
        run.output = read_output(test, scratch)
    return run


def outside(span: Span, value: float, run: Run) -> str:
    low, high = span.low.value(run.cpu_ns), span.high.value(run.cpu_ns)
    return (
        "" if low <= value <= high else f"{value:.12g}, which is not in {low:.12g} to {high:.12g}"
    )


def number(text: str | None) -> float:
    digits = (text or "").strip().replace(",", "")
    try:
        return int(digits, 16) if digits.lower().startswith("0x") else float(digits)
    except ValueError:
        raise Mismatch(f"gives {text!r}, which is not a number") from None


def numbers(pattern: re.Pattern[str], run: Run) -> list[list[float]]:
    """The groups of each match. There must be one, or the rule would hold of any output."""
    found = [[number(text) for text in match.groups()] for match in pattern.finditer(run.output)]
    if not found:
        raise Mismatch("matches nothing")
    return found


def check_span(span: Span, run: Run) -> None:
    """A range has one group, and a ratio two."""
    for first, *divisor in numbers(span.pattern, run):
        if divisor == [0]:
            raise Mismatch("gives a division by 0")
        if problem := outside(span, first / divisor[0] if divisor else first, run):
            raise Mismatch(f"gives {problem}")


def check_rising(pattern: re.Pattern[str], run: Run) -> None:
    values = [groups[0] for groups in numbers(pattern, run)]
    if len(values) < 2:
        raise Mismatch("matches only once")
    for earlier, later in zip(values, values[1:]):
        if not earlier < later:
            raise Mismatch(f"gives {later:.12g} after {earlier:.12g}")


def number_problems(test: Test, run: Run) -> list[str]:
    checks = [(each.pattern, partial(check_span, each)) for each in test.range + test.ratio]
    checks += [(each, partial(check_rising, each)) for each in test.rising]
    problems = []
    for pattern, check in checks:
        try:
            check(run)
        except Mismatch as mismatch:
            problems.append(f"{pattern.pattern} {mismatch}")
    return problems


def problems_of(test: Test, run: Run) -> list[str]:
    if run.cut_short:
        return [run.cut_short]
    problems = []
    if run.status < 0:
        problems.append(f"it was killed by signal {-run.status} ({signal.strsignal(-run.status)})")
    elif run.status != test.status:
        problems.append(f"its exit status is {run.status}, not {test.status}")
    for pattern in test.expect:
        if not pattern.search(run.output):
            problems.append(f"nothing matches {pattern.pattern}")
    for pattern in test.reject:
        if match := pattern.search(run.output):
            problems.append(f"it printed {match[0]!r}")
    for span in test.count:
        if problem := outside(span, sum(1 for _ in span.pattern.finditer(run.output)), run):
            problems.append(f"the matches of {span.pattern.pattern} number {problem}")
    return problems + number_problems(test, run)


def judge(test: Test, setting: Setting) -> Result:
    if test.skip:
        return Result(test, Verdict.SKIP, [])
    # Even a known failure must be there to fail.
    if not (setting.directory / test.program).is_file():
        return Result(test, Verdict.FAIL, [f"there is no {setting.directory / test.program}"])

    started = time.monotonic()
    for attempt in range(1, test.retries + 2):
        try:
            run = run_once(test, setting)
        except OSError as error:
            return Result(test, Verdict.FAIL, [f"it could not be started: {error}"])
        problems = problems_of(test, run)
        if not problems or stopping.is_set():
            break
    if test.known_failure:
        verdict = Verdict.KNOWN_FAILURE if problems else Verdict.UNEXPECTED_PASS
    else:
        verdict = Verdict.FAIL if problems else Verdict.PASS
    return Result(test, verdict, problems, run.output, time.monotonic() - started, attempt)
