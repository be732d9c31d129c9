"""Runs the tests side by side, and reports each as it ends."""

from __future__ import annotations

import contextlib
import os
import queue
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import suite_report
from suite_manifest import Test
from suite_run import Result, Setting, Verdict, judge, stopping

PROGRESS_SECONDS = 0.5
SAVE_SECONDS = 1
CLEAR_LINE = "\r\x1b[K"


class Progress:
    """One line on standard error, if that is a terminal, which names the tests that are running."""

    def __init__(self, total: int) -> None:
        self.total = total
        self.started: dict[str, float] = {}
        self.is_shown = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"

    def show(self, ended: int) -> None:
        if not self.is_shown:
            return
        now = time.monotonic()
        running = [f"{name} ({now - then:.0f} s)" for name, then in self.started.copy().items()]
        line = suite_report.printable(f"[{ended}/{self.total}] {', '.join(running)}")
        columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        print(CLEAR_LINE + " ".join(line.split())[: columns - 1], end="", file=sys.stderr,
              flush=True)

    def clear(self) -> None:
        if self.is_shown:
            with contextlib.suppress(OSError):  # the terminal may have hung up
                print(CLEAR_LINE, end="", file=sys.stderr, flush=True)


class Schedule:
    """Until a test ends, its result is that it did not. So the JUnit file is true at any time."""

    def __init__(self, name: str, tests: list[Test], junit: Path | None) -> None:
        self.name = name
        self.junit = junit
        self.tests = tests
        unfinished = ["the run was interrupted before this test ended"]
        self.results = {test.name: Result(test, Verdict.UNFINISHED, unfinished) for test in tests}
        self.progress = Progress(len(tests))
        self.is_saved = False
        self.next_save = 0.0

    def save(self) -> None:
        if self.junit:
            self.junit.write_bytes(suite_report.junit(self.name, list(self.results.values())))

    def save_if_due(self) -> None:
        """For a run that is killed outright. A pipe or a device gets the final report alone."""
        if self.is_saved or time.monotonic() < self.next_save:
            return
        if self.junit and (self.junit.is_file() or not self.junit.exists()):
            self.save()
        self.is_saved = True
        self.next_save = time.monotonic() + SAVE_SECONDS

    def run_one(self, test: Test, setting: Setting) -> Result:
        self.progress.started[test.name] = time.monotonic()
        try:
            return judge(test, setting)
        finally:
            del self.progress.started[test.name]

    def await_one(self, ended: queue.SimpleQueue[Future[Result]], count: int) -> Result:
        while True:
            self.save_if_due()
            self.progress.show(count)
            with contextlib.suppress(queue.Empty):
                return ended.get(timeout=PROGRESS_SECONDS).result()

    def run(self, setting: Setting, workers: int, notes: list[str]) -> list[Result]:
        ended: queue.SimpleQueue[Future[Result]] = queue.SimpleQueue()
        self.save_if_due()  # a path that cannot be written fails now, and not after a long run
        pool = ThreadPoolExecutor(workers)
        try:
            print(f"TAP version 13\n1..{len(self.tests)}", flush=True)
            for note in notes:
                print(f"# {suite_report.printable(note)}", flush=True)
            for test in self.tests:
                pool.submit(self.run_one, test, setting).add_done_callback(ended.put)
            for count in range(len(self.tests)):
                result = self.await_one(ended, count)
                self.results[result.test.name] = result
                self.is_saved = False
                self.progress.clear()
                print(suite_report.tap(count + 1, result), flush=True)
        finally:
            stopping.set()
            self.progress.clear()
            pool.shutdown(cancel_futures=True)
            self.save()
        results = list(self.results.values())
        print(f"# {suite_report.summary(results)}", flush=True)
        return results
