"""Reads the README and the guides: their code blocks, links and headings."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[3]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")), ROOT / "CHANGELOG.md"]

BLOCK = re.compile(r"^( *<!-- not run: \S.*? -->\n+)? *```(\w*)\n((?s:.*?))^ *```$", re.MULTILINE)

class Block(NamedTuple):
    line: int
    language: str
    text: str
    is_exempt: bool

def blocks_of(page):
    text = page.read_text()
    return [
        Block(text.count("\n", 0, found.start()) + 1, found[2], textwrap.dedent(found[3]), bool(found[1]))
        for found in BLOCK.finditer(text)
    ]

def commands_in(block):
    if block.language == "console":
        return "".join(re.findall(r"^\$ ((?:.*\\\n)*.*\n)", block.text, re.MULTILINE))
    return block.text if block.language in ("sh", "bash") else ""

def prose_of(page):
    return BLOCK.sub("", page.read_text())

def links_of(page):
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))

def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
