"""Reads a manifest: which programs to run, how, and what they must print. See pfmsuite(1)."""

from __future__ import annotations

import configparser
import math
import os
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import suite_mistakes

EVERY_OTHER = "*"
CLOCK = "clock"
HEADING = "MANIFEST"
CONDITION = re.compile(r"(\S+)\s+if\s+(\S+)")
DENIAL = re.compile(r"""["']?(no|false|off|0|none)["']?\s*($|[#;])""", re.IGNORECASE)

Sections = dict[str, dict[str, object]]


class ManifestError(Exception):
    pass


@dataclass
class Conditions:
    """Those that hold, and those that the manifests have named so far."""

    holding: set[str]
    named: set[str] = field(default_factory=lambda: {CLOCK})


@dataclass(frozen=True)
class Bound:
    """A number, or a multiple of the CPU time that the test used, in nanoseconds."""

    factor: float
    of_cpu_time: bool

    def value(self, cpu_ns: float) -> float:
        return self.factor * cpu_ns if self.of_cpu_time else self.factor


@dataclass(frozen=True)
class Span:
    low: Bound
    high: Bound
    pattern: re.Pattern[str]


@dataclass(frozen=True)
class Test:
    name: str
    program: str
    arguments: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    in_place: bool = False
    input: str = ""
    keys: str = ""
    background: list[str] = field(default_factory=list)
    output_files: list[str] = field(default_factory=list)
    timeout: float = 60
    retries: int = 0
    status: int = 0
    expect: list[re.Pattern[str]] = field(default_factory=list)
    reject: list[re.Pattern[str]] = field(default_factory=list)
    count: list[Span] = field(default_factory=list)
    range: list[Span] = field(default_factory=list)
    ratio: list[Span] = field(default_factory=list)
    rising: list[re.Pattern[str]] = field(default_factory=list)
    skip: str = ""
    known_failure: str = ""
    may_fail: list[re.Pattern[str]] = field(default_factory=list)


def lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line]


def patterns(text: str) -> list[re.Pattern[str]]:
    return [re.compile(line, re.MULTILINE) for line in lines(text)]


def bound(word: str) -> Bound:
    of_cpu_time = word.lower().endswith("cpu")
    return Bound(float(word[:-3] if of_cpu_time else word), of_cpu_time)


def span(line: str) -> Span:
    words = line.split(maxsplit=2)
    if len(words) < 3:
        raise ValueError("a line must be LOW HIGH PATTERN")
    return Span(bound(words[0]), bound(words[1]), re.compile(words[2], re.MULTILINE))


def counts(text: str) -> list[Span]:
    return [span(line) for line in lines(text)]


def with_groups(pattern: re.Pattern[str], groups: int) -> re.Pattern[str]:
    if pattern.groups != groups:
        raise ValueError(f"the pattern needs a group around each number: {groups} in all")
    return pattern


def ranges(text: str, groups: int = 1) -> list[Span]:
    return [replace(each, pattern=with_groups(each.pattern, groups)) for each in counts(text)]


def ratios(text: str) -> list[Span]:
    return ranges(text, groups=2)


def series(text: str) -> list[re.Pattern[str]]:
    return [with_groups(pattern, 1) for pattern in patterns(text)]


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError("it must be a number above 0")
    return float(text)


def natural(text: str) -> int:
    if int(text) < 0:
        raise ValueError("it must not be negative")
    return int(text)


def yes_or_no(text: str) -> bool:
    if text.lower() not in configparser.ConfigParser.BOOLEAN_STATES:
        raise ValueError("it must be yes or no")
    return configparser.ConfigParser.BOOLEAN_STATES[text.lower()]


def sentence(text: str) -> str:
    if not text:
        raise ValueError("it must not be empty")
    return " ".join(text.split())


def reason(text: str) -> str:
    """A word of denial turns the key off, as whoever wrote it meant."""
    return "" if DENIAL.match(text) else sentence(text)


def file_patterns(text: str) -> list[str]:
    """Refuses what Path.glob would refuse only after the test has run."""
    words = shlex.split(text)
    for word in words:
        parts = Path(word).parts
        has_stray_stars = any("**" in part and part != "**" for part in parts)
        if not parts or word.startswith("/") or has_stray_stars:
            raise ValueError(f"{word!r} is no pattern for files in the scratch directory")
    return words


READERS: dict[str, Callable[[str], object]] = {
    "program": sentence,
    "arguments": shlex.split,
    "options": shlex.split,
    "in-place": yes_or_no,
    "input": str.lstrip,
    "keys": str,
    "background": shlex.split,
    "output-files": file_patterns,
    "timeout": positive,
    "retries": natural,
    "status": natural,
    "expect": patterns,
    "reject": patterns,
    "count": counts,
    "range": ranges,
    "ratio": ratios,
    "rising": series,
    "skip": reason,
    "known-failure": reason,
    "may-fail": patterns,
}


def read_section(
    name: str, section: Mapping[str, str], conditions: Conditions
) -> dict[str, object]:
    """Every value is checked. One whose condition holds takes the place of the plain one."""
    plain: dict[str, object] = {}
    conditional: dict[str, object] = {}
    for written, text in section.items():
        match = CONDITION.fullmatch(written)
        key = match[1] if match else written
        if key not in READERS:
            raise ManifestError(f"[{name}]: {key} is not a key; there are {', '.join(READERS)}")
        try:
            if "\0" in text:
                raise ValueError("it holds a NUL byte")
            suite_mistakes.check_value(key, text, READERS)
            value = READERS[key](text)
        except (ValueError, re.error) as error:
            raise ManifestError(f"[{name}]: {written}: {error}") from error
        if not match:
            plain[key] = value
            continue
        conditions.named.add(match[2])
        if match[2] in conditions.holding:
            conditional[key] = value
    return {key.replace("-", "_"): value for key, value in {**plain, **conditional}.items()}


def programs_in(directory: Path) -> list[str]:
    return sorted(
        path.name for path in directory.iterdir() if path.is_file() and os.access(path, os.X_OK)
    )


def read_heading(heading: Mapping[str, str]) -> tuple[str, list[str]]:
    """The manifest that this one extends, and the tests of that one which it leaves out."""
    for key in set(heading) - {"extends", "without"}:
        raise ManifestError(f"[{HEADING}]: {key} is not a key; there are extends, without")
    return heading.get("extends", ""), lines(heading.get("without", ""))


def read_into(
    sections: Sections, path: Path, conditions: Conditions, extenders: tuple[Path, ...] = ()
) -> None:
    parser = configparser.ConfigParser(
        interpolation=None, delimiters=("=",), default_section="", comment_prefixes=("#",)
    )
    try:
        if path.resolve() in extenders:
            raise ManifestError("it extends itself")
        text = path.read_text(encoding="utf-8-sig")
        suite_mistakes.check_headers(text)
        parser.read_string(text, source=str(path))
        base, left_out = read_heading(dict(parser[HEADING]) if HEADING in parser else {})
        if base:
            read_into(sections, path.parent / base, conditions, (*extenders, path.resolve()))
        for name in left_out:
            if sections.pop(name, None) is None:
                raise ManifestError(f"[{HEADING}]: there is no test {name} to leave out")
        for name in parser.sections():
            if name != HEADING:
                values = read_section(name, parser[name], conditions)
                sections.setdefault(name.strip(), {}).update(values)
    except UnicodeError as error:
        raise ManifestError(f"{path}: save it as UTF-8: {error}") from error
    except (OSError, ValueError, configparser.Error, ManifestError) as error:
        raise ManifestError(f"{path}: {error}") from error


def asks_for_clock(options: list[str]) -> bool:
    """pfmrun takes any beginning of an option that is not ambiguous."""
    return any(len(word) > 2 and "--clock".startswith(word) for word in options)


def load(paths: list[Path], directory: Path, conditions: Conditions) -> list[Test]:
    """The condition clock also holds for each test whose own options have --clock."""
    tests = read_tests(paths, directory, conditions)
    if CLOCK in conditions.holding or not any(asks_for_clock(test.options) for test in tests):
        return tests
    with_clock = read_tests(paths, directory, Conditions(conditions.holding | {CLOCK}))
    by_name = {test.name: test for test in with_clock}
    return [
        replace(by_name.get(test.name, test), options=test.options)
        if asks_for_clock(test.options)
        else test
        for test in tests
    ]


def read_tests(paths: list[Path], directory: Path, conditions: Conditions) -> list[Test]:
    """The tests of the manifests, where later ones amend earlier ones, then the other programs."""
    sections: Sections = {}
    for path in paths:
        read_into(sections, path, conditions)
    for unknown in sorted(conditions.holding - conditions.named):
        known = ", ".join(sorted(conditions.named))
        raise ManifestError(f"--when {unknown}: no key has that condition; there are {known}")

    defaults = sections.pop("DEFAULT", {})
    others = sections.pop(EVERY_OTHER, {"skip": "the manifest does not list it"})

    def test(name: str, values: dict[str, object]) -> Test:
        return replace(Test(name, program=name), **{**defaults, **values})

    tests = [test(name, values) for name, values in sections.items()]
    listed = {each.program for each in tests} | set(sections)
    return tests + [test(name, others) for name in programs_in(directory) if name not in listed]
