"""Checks a test's output against its rules.

A pattern can take any amount of memory and time on a large output, so this file runs as a process
with a limit. It reads a pickled Question, and prints a JSON pair: the list of problems, and what
a may-fail pattern matched.
"""

from __future__ import annotations

import json
import pickle
import re
import resource
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from suite_manifest import Span, Test
from suite_mistakes import other_reading

MAX_MEMORY_BYTES = 1 << 30
MAX_QUOTED_CHARACTERS = 200

# The test, the files of its output, and the nanoseconds of CPU time that it used.
Question = tuple[Test, list[Path], float]


class Mismatch(Exception):
    pass


def number(text: str | None) -> float:
    digits = (text or "").strip().replace(",", "")
    try:
        return float(int(digits, 16) if digits.lower().startswith("0x") else digits)
    except (ValueError, OverflowError):
        raise Mismatch(f"gives {quoted(text or '')}, which is not a number") from None


def quoted(text: str) -> str:
    return repr(text[:MAX_QUOTED_CHARACTERS])


class Output:
    def __init__(self, text: str, cpu_ns: float) -> None:
        self.text = text
        self.cpu_ns = cpu_ns

    def outside(self, span: Span, value: float) -> str:
        low, high = span.low.value(self.cpu_ns), span.high.value(self.cpu_ns)
        if low <= value <= high:
            return ""
        return f"{value:.12g}, which is not in {low:.12g} to {high:.12g}"

    def numbers(self, pattern: re.Pattern[str]) -> Iterator[list[float]]:
        """The groups of each match. There must be one, or the rule would hold of any output."""
        if not pattern.search(self.text):
            raise Mismatch("matches nothing")
        for match in pattern.finditer(self.text):
            yield [number(text) for text in match.groups()]

    def check_span(self, span: Span) -> None:
        """A range has one group, and a ratio two."""
        for first, *divisor in self.numbers(span.pattern):
            if divisor == [0]:
                raise Mismatch("gives a division by 0")
            if problem := self.outside(span, first / divisor[0] if divisor else first):
                raise Mismatch(f"gives {problem}")

    def check_rising(self, pattern: re.Pattern[str]) -> None:
        values = (groups[0] for groups in self.numbers(pattern))
        first = earlier = next(values)
        for later in values:
            if not earlier < later:
                raise Mismatch(f"gives {later:.12g} after {earlier:.12g}")
            earlier = later
        if earlier == first:
            raise Mismatch("matches only once")

    def doubts(self, pattern: re.Pattern[str]) -> Iterator[str]:
        """A rule that holds by matching nothing may do so only because it was mistyped."""
        other = other_reading(pattern)
        if other and not pattern.search(self.text) and other.search(self.text):
            yield (
                f"nothing matches {pattern.pattern}, but {other.pattern} does: quotes, a comment "
                "or a typographic character are part of a pattern; if that is meant, put the "
                "character in [ ], or a typographic one as \\uXXXX"
            )

    def problems(self, test: Test) -> Iterator[str]:
        for pattern in test.expect:
            if not pattern.search(self.text):
                yield f"nothing matches {pattern.pattern}"
        for pattern in test.reject:
            if match := pattern.search(self.text):
                yield f"it printed {quoted(match[0])}"
            yield from self.doubts(pattern)
        for span in test.count:
            if problem := self.outside(span, sum(1 for _ in span.pattern.finditer(self.text))):
                yield f"the matches of {span.pattern.pattern} number {problem}"
            else:
                yield from self.doubts(span.pattern)
        spans = test.range + test.ratio
        checks = [(each.pattern, partial(self.check_span, each)) for each in spans]
        checks += [(each, partial(self.check_rising, each)) for each in test.rising]
        for pattern, check in checks:
            try:
                check()
            except Mismatch as mismatch:
                yield f"{pattern.pattern} {mismatch}"

    def excuse(self, test: Test) -> str:
        matches = (pattern.search(self.text) for pattern in test.may_fail)
        return next((quoted(match[0]) for match in matches if match), "")


def has_rules(test: Test) -> bool:
    return any(
        [test.expect, test.reject, test.count, test.range, test.ratio, test.rising, test.may_fail]
    )


def main() -> None:
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_AS)
    if not 0 <= soft_limit <= MAX_MEMORY_BYTES:
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, hard_limit))
    question: Question = pickle.load(sys.stdin.buffer)
    test, paths, cpu_ns = question
    try:
        text = "\n".join(path.read_bytes().decode(errors="replace") for path in paths)
        output = Output(text, cpu_ns)
        json.dump([list(output.problems(test)), output.excuse(test)], sys.stdout)
    except MemoryError:
        sys.exit("that takes too much memory")
    except OSError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
