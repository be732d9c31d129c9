"""Results as TAP and as JUnit XML. What a program printed stays text in both."""

from __future__ import annotations

import re
from collections import Counter
from xml.etree import ElementTree

from suite_run import Result, Verdict

TAP_OUTPUT_LINES = 15
TAP_LINE_LENGTH = 300
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
BAD = (Verdict.FAIL, Verdict.UNEXPECTED_PASS)


def printable(text: str) -> str:
    return UNPRINTABLE.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def explanation(result: Result) -> list[str]:
    if result.verdict is Verdict.UNEXPECTED_PASS:
        return [f"it passed, but the manifest has a known failure: {result.test.known_failure}"]
    return result.problems


def tap(number: int, result: Result) -> str:
    name = re.sub(r"[\\#]", r"\\\g<0>", result.test.name).replace("\n", " ")
    is_ok = result.verdict in (Verdict.PASS, Verdict.SKIP)
    line = f"{'ok' if is_ok else 'not ok'} {number} - {name}"
    if result.verdict is Verdict.SKIP:
        line += f" # SKIP {result.test.skip}"
    if result.verdict is Verdict.KNOWN_FAILURE:
        line += f" # TODO {result.reason}"

    notes = explanation(result) + [f"it was run {result.attempts} times"] * (result.attempts > 1)
    if result.verdict is Verdict.FAIL:
        last_lines = result.output.splitlines()[-TAP_OUTPUT_LINES:]
        notes += [f"| {each[:TAP_LINE_LENGTH]}" for each in last_lines]
    return printable(
        "\n".join([line] + [f"# {each}" for note in notes for each in note.split("\n")])
    )


def summary(results: list[Result]) -> str:
    tally = Counter(result.verdict for result in results)
    return ", ".join(f"{tally[verdict]} {verdict.value}" for verdict in Verdict if tally[verdict])


def junit_case(suite_name: str, result: Result) -> ElementTree.Element:
    name, seconds = printable(result.test.name), f"{result.seconds:.3f}"
    case = ElementTree.Element("testcase", classname=suite_name, name=name, time=seconds)
    if result.verdict in BAD:
        ElementTree.SubElement(case, "failure", message=printable("; ".join(explanation(result))))
    elif result.verdict is Verdict.UNFINISHED:
        ElementTree.SubElement(case, "error", message="; ".join(result.problems))
    elif result.verdict is not Verdict.PASS:
        reason = result.test.skip or f"known failure: {result.reason}"
        ElementTree.SubElement(case, "skipped", message=printable(reason))
    output = ElementTree.SubElement(case, "system-out")
    output.text = printable(result.output)
    return case


def junit(name: str, results: list[Result]) -> bytes:
    failures = sum(result.verdict in BAD for result in results)
    passes = sum(result.verdict is Verdict.PASS for result in results)
    errors = sum(result.verdict is Verdict.UNFINISHED for result in results)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name=printable(name),
        tests=str(len(results)),
        failures=str(failures),
        errors=str(errors),
        skipped=str(len(results) - failures - errors - passes),
        time=f"{sum(result.seconds for result in results):.3f}",
    )
    suite.extend([junit_case(printable(name), result) for result in results])
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"
