"""Runs one test under pfmrun, in a scratch directory and a session of its own, and judges it."""

from __future__ import annotations

import contextlib
import enum
import json
import os
import pickle
import pty
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import suite_rules
from suite_manifest import Test

MAX_OUTPUT_BYTES = 256 << 20
TAIL_BYTES = 64 << 10  # all that is kept of an output
SEARCH_SECONDS = 120
# Those of pfmrun, of the shell and of the dynamic loader when a program cannot be run.
NOT_RUN_STATUSES = (125, 126, 127)
KEYS_AFTER_SECONDS = 4
SCREEN_READS = 64  # at a time, so that a flood cannot keep us from the time limit

WORK = """\
import sys, time
while time.process_time() < float(sys.argv[1]):
    sum(range(20000))
"""

stopping = threading.Event()


class Verdict(enum.Enum):
    PASS = "passed"
    FAIL = "failed"
    SKIP = "skipped"
    KNOWN_FAILURE = "failed as known"
    UNEXPECTED_PASS = "passed unexpectedly"
    UNFINISHED = "did not finish"


@dataclass(frozen=True)
class Setting:
    directory: Path
    launcher: list[str]
    time_factor: float


@dataclass
class Run:
    tail: str = ""
    status: int = 0  # negative for a signal
    cpu_ns: float = 0
    cut_short: str = ""
    void: str = ""  # why the run says nothing about the program
    excuse: str = ""  # what a may-fail pattern matched
    mismatches: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Result:
    test: Test
    verdict: Verdict
    problems: list[str]
    output: str = ""
    seconds: float = 0
    attempts: int = 0
    reason: str = ""  # of a failure that was foreseen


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

    def outputs(self, test: Test) -> list[Path]:
        return [self.output, *self.made_by_test(test.output_files)]

    def output_size(self, test: Test) -> int:
        size = 0
        with contextlib.suppress(FileNotFoundError):  # the test may be deleting its files
            for path in self.outputs(test):
                size += path.stat().st_size
        return size

    def tail(self, test: Test) -> str:
        kept = b""
        for path in self.outputs(test):
            with path.open("rb") as file:
                file.seek(max(0, path.stat().st_size - TAIL_BYTES))
                kept = (kept + b"\n" * bool(kept) + file.read(TAIL_BYTES))[-TAIL_BYTES:]
        return kept.decode(errors="replace")

    def fill(self, text: str) -> str:
        for placeholder, words in self.places.items():
            text = text.replace(placeholder, " ".join(words))
        return text

    def fill_words(self, words: list[str]) -> list[str]:
        return [filled for word in words for filled in self.places.get(word, [self.fill(word)])]


class Terminal:
    """For a program that needs one: types its keys, and copies its screen to the output."""

    def __init__(self, keys: str, output: int, delay: float) -> None:
        self.delay = delay
        self.ours, self.theirs = pty.openpty()
        self.keys = f"{keys}\n".encode()
        self.output = output
        os.set_blocking(self.ours, False)

    def attend(self, elapsed: float) -> None:
        with contextlib.suppress(BlockingIOError):
            if elapsed > self.delay and self.keys:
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


def watch(pid: int, limit: float, output_size: Callable[[], int], terminal: Terminal | None) -> Run:
    started = time.monotonic()
    while True:
        ended, status, usage = os.wait4(pid, os.WNOHANG)
        elapsed = time.monotonic() - started
        if terminal:
            terminal.attend(elapsed)
        if output_size() > MAX_OUTPUT_BYTES:
            return Run(cut_short=f"it printed more than {MAX_OUTPUT_BYTES >> 20} MiB")
        if ended:
            cpu_ns = (usage.ru_utime + usage.ru_stime) * 1e9
            return Run(status=os.waitstatus_to_exitcode(status), cpu_ns=cpu_ns)
        if elapsed > limit:
            return Run(cut_short=f"it was still running after {limit:g} s")
        if stopping.wait(min(0.1, 0.002 + elapsed / 20)):
            return Run(cut_short="the run was interrupted")


def search(test: Test, setting: Setting, scratch: Scratch, run: Run) -> None:
    """Has suite_rules check the output, in a process whose memory and time are limited."""
    with contextlib.ExitStack() as stack:
        asked, answer = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(2))
        question: suite_rules.Question = (test, scratch.outputs(test), run.cpu_ns)
        pickle.dump(question, asked)
        asked.seek(0)
        command = [sys.executable, "-BS", "-Xutf8", "-Wignore", suite_rules.__file__]
        streams = (asked.fileno(), answer.fileno(), answer.fileno())
        with session(command, Surroundings(scratch.path, dict(os.environ), *streams)) as pid:
            ended = watch(pid, SEARCH_SECONDS * max(1, setting.time_factor), lambda: 0, None)
        answer.seek(0)
        text = answer.read().decode(errors="replace").strip()
    if ended.cut_short or ended.status != 0:
        run.void = "its output could not be searched"
        run.mismatches = [f"{run.void}: {ended.cut_short or text or 'the search was killed'}"]
    else:
        run.mismatches, run.excuse = json.loads(text)


def has_failed(pid: int) -> bool:
    ended = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    return ended is not None and ended.si_code == os.CLD_EXITED and ended.si_status != 0


def environment_for(test: Test, setting: Setting) -> dict[str, str]:
    env = dict(os.environ)
    if test.in_place:  # such tests start their neighbours by name
        # PATH cannot hold a colon, but the test begins in that directory.
        directory = os.curdir if os.pathsep in str(setting.directory) else setting.directory
        env["PATH"] = f"{directory}{os.pathsep}{env.get('PATH', os.defpath)}"
    if test.keys:
        env["TERM"] = "vt100"
    return env


def execute(test: Test, setting: Setting, scratch: Scratch) -> Run:
    with contextlib.ExitStack() as stack:
        output = stack.enter_context(scratch.output.open("ab")).fileno()
        cwd = setting.directory if test.in_place else scratch.path
        env = environment_for(test, setting)
        surroundings = Surroundings(cwd, env, subprocess.DEVNULL, output, output)
        if test.background:
            helper = session(scratch.fill_words(test.background), surroundings)
            scratch.places["{pid}"] = [str(stack.enter_context(helper))]
        scratch.input.write_text(scratch.fill(test.input) + "\n")

        delay = KEYS_AFTER_SECONDS * max(1, setting.time_factor)
        terminal = Terminal(test.keys, output, delay) if test.keys else None
        if terminal:
            stack.callback(terminal.close)
            surroundings = replace(surroundings, stdin=terminal.theirs, stdout=terminal.theirs)
        program = [str(setting.directory / test.program), *scratch.fill_words(test.arguments)]
        command = [*setting.launcher, *test.options, "--", *program]
        pid = stack.enter_context(session(command, surroundings))
        limit = test.timeout * setting.time_factor
        run = watch(pid, limit, lambda: scratch.output_size(test), terminal)
        if run.status in NOT_RUN_STATUSES and run.status != test.status:
            run.void = f"status {run.status} means that the program could not be run"
        elif test.background and has_failed(int(scratch.places["{pid}"][0])):
            run.void = "its background command failed"
    return run


def run_once(test: Test, setting: Setting) -> Run:
    with tempfile.TemporaryDirectory(prefix="pfmsuite") as folder:
        scratch = Scratch(Path(folder))
        run = execute(test, setting, scratch)
        run.tail = scratch.tail(test)
        for pattern in test.output_files:
            if not scratch.made_by_test([pattern]):
                run.notes.append(f"no file in its scratch directory matches {pattern}")
        if suite_rules.has_rules(test) and not run.cut_short:
            search(test, setting, scratch, run)
    return run


def problems_of(test: Test, run: Run) -> list[str]:
    if run.cut_short:
        return [run.cut_short]
    problems = []
    if run.status < 0:
        problems.append(f"it was killed by signal {-run.status} ({signal.strsignal(-run.status)})")
    elif run.status != test.status:
        problems.append(f"its exit status is {run.status}, not {test.status}")
    return problems + run.mismatches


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
        is_excused = run.excuse and run.status >= 0 and not run.void
        if not problems or is_excused or stopping.is_set():
            break
    reason = test.known_failure or (f"it may fail with {run.excuse}" if is_excused else "")
    if not problems:
        verdict = Verdict.UNEXPECTED_PASS if test.known_failure else Verdict.PASS
    elif reason and run.void:
        verdict = Verdict.FAIL
        problems.append(f"this is not the known failure, since {run.void}")
    else:
        verdict = Verdict.KNOWN_FAILURE if reason else Verdict.FAIL
    seconds = time.monotonic() - started
    return Result(test, verdict, problems + run.notes, run.tail, seconds, attempt, reason)
