"""Finds slips in a manifest that INI syntax accepts, and that would drop or weaken a check."""

from __future__ import annotations

import re
import shlex
import unicodedata
from collections.abc import Collection

CHECKS = ("status", "expect", "reject", "count", "range", "ratio", "rising", "may-fail")
WORD_LISTS = ("arguments", "options", "background", "output-files")
KEY_LINE = re.compile(r"([\w-]+)(\s+if\s+\S+)?\s*(=|:\s)", re.IGNORECASE)
HEADER = re.compile(r"\[.+\]")
KEY_AFTER_HEADER = re.compile(r"\s*\[[^]]+\]\s*[^\s#;\]][^]]*=")
COMMENT = re.compile(r"\s+(#|;|//)")
QUOTED = re.compile("[\"'](.+)[\"']")
# What word processors and web pages put in, and Unicode's compatibility forms do not take out.
TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--", "\u200b\ufeff\u00ad")


def check_headers(text: str) -> None:
    """configparser ignores whatever follows a section's name on its line."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("[") and KEY_AFTER_HEADER.match(line):
            raise ValueError(f"line {number}: a key needs a line of its own, below the section")


def check_continuation(key: str, text: str, keys: Collection[str]) -> None:
    """An indented key or section becomes part of the value above it."""
    first, *rest = text.split("\n")
    # Every line of expect must match, so a stray one fails by itself. Any text may be an input.
    if key == "expect" or (key == "input" and not first):
        return
    for line in rest:
        match = KEY_LINE.match(line)
        is_key = match is not None and match[1].lower() in (CHECKS if key == "input" else keys)
        if is_key or (key != "input" and HEADER.fullmatch(line)):
            remedy = (
                "begin the input on the line below its key" if key == "input"
                else "put the line in quotes" if key in WORD_LISTS
                else "put its first character in [ ]" if key in CHECKS and is_key
                else "put it in (?: )" if key in CHECKS
                else "join it to the line above"
            )
            raise ValueError(
                f"'{line}' is indented, and so is part of this value: remove the indent; "
                f"or if that is meant, {remedy}"
            )


def check_words(text: str) -> None:
    """A comment after a command's words would be passed on as more words."""
    for line in text.split("\n"):
        for match in re.finditer(r"(?<=\s)(#|;(?=\s+\S))", line):
            try:
                shlex.split(line[: match.start()])
            except ValueError:
                continue  # inside quotes
            raise ValueError(
                f"a comment needs a line of its own; if {match[0]} is meant, write \\{match[0]}"
            )


def check_value(key: str, text: str, keys: Collection[str]) -> None:
    check_continuation(key, text, keys)
    if key in WORD_LISTS:
        check_words(text)


def other_reading(pattern: re.Pattern[str]) -> re.Pattern[str] | None:
    """The pattern without what looks like a comment or quotes, and in plain characters."""
    plain = unicodedata.normalize("NFKC", pattern.pattern).translate(TYPOGRAPHY)
    text = COMMENT.split(plain)[0]
    if quoted := QUOTED.fullmatch(text):
        text = quoted[1]
    try:
        return re.compile(text, pattern.flags) if text != pattern.pattern else None
    except re.error:
        return None
