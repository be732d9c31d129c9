"""Each manual page, as groff renders it, says what its source says.

scdoc reports none of these: "++" at a line's end is a line break, an underscore inside a word does
not begin underlining, a backslash takes the next character literally, and any "*" switches bold.
"""

import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

import tap

SOURCES = Path(__file__).resolve().parents[3] / "man"
PAGES = [Path(argument) for argument in sys.argv[1:]]
LITERAL_BLOCK = re.compile(r"^\t*```\n.*?^\t*```$", re.MULTILINE | re.DOTALL)
SHOWN_MARKUP = re.compile(r"(?:0x|[0-9]|\b)_[A-Za-z]+(?:-[A-Za-z]+)*_(?!\w)|\\f[BIRP]")
# Only these mean something to scdoc. Before any other character, the backslash was meant to show.
ESCAPABLE = set("\\*_+-.#;|:[]`")


def render(roff, *options):
    command = ["groff", "-man", "-t", "-ww", "-Kutf8", "-Tutf8", "-P-cbou", *options]
    return subprocess.run(command, input=roff, capture_output=True, encoding="utf-8", check=True)


def garblings(source, roff):
    rendered = render(roff, "-rHY=0")
    found = rendered.stderr.splitlines()
    found += [f"markup shows: {match}" for match in SHOWN_MARKUP.findall(rendered.stdout)]
    for word in sorted(set(re.findall(r"\b[A-Za-z]\+\+", source))):
        if len(re.findall(rf"\b{re.escape(word)}", source)) > rendered.stdout.count(word):
            found.append(f"{word} has become a line break")
    for character in re.findall(r"\\(.)", source):
        if character not in ESCAPABLE:
            found.append(f"the backslash of \\{character} is lost")
    prose = re.sub(r"\\.", "x", LITERAL_BLOCK.sub("", source))
    for span in re.findall(r"\*([^*]*)\*", prose):
        if span == "" or span != span.strip() and span.strip().count(" ") > 0:
            found.append(f"asterisks are lost around {span!r}")
    return found


@unittest.skipUnless(shutil.which("groff"), "groff is not installed")
class Pages(unittest.TestCase):
    maxDiff = None

    def test_every_source_is_built(self):
        self.assertEqual({page.name for page in PAGES}, {p.stem for p in SOURCES.glob("*.scd")})

    def test_no_page_is_garbled(self):
        found = []
        for page in PAGES:
            texts = (path.read_text("utf-8") for path in [SOURCES / f"{page.name}.scd", page])
            found += [f"{page.name}: {each}" for each in garblings(*texts)]
        self.assertEqual(found, [])

    def test_no_word_is_hyphenated(self):
        for page in PAGES:
            roff = page.read_text("utf-8")
            self.assertEqual(render(roff).stdout, render(roff, "-rHY=0").stdout, page.name)

    def test_each_kind_of_garbling_is_found(self):
        for text, kind in {
            "Names in C++\nstay.": "line break",
            "Give *0x*_value_ here.": "markup shows",
            r"It matches \d twice.": "backslash",
            "It takes char *name and void *arg.": "asterisks",
            r"C++ and _0xvalue_ and \\d and char \*name are right.": "",
        }.items():
            source = f"page(1)\n\n# NAME\n\n{text}\n"
            roff = subprocess.check_output(["scdoc"], input=source, text=True)
            found = garblings(source, roff)
            self.assertEqual([kind in each for each in found], [True] * bool(kind), found)


tap.main()
