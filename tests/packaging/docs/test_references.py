"""What the README, the guides and the manual pages refer to exists."""

import re
import unittest

import tap
from pages import PAGES, ROOT, anchors_of, links_of, prose_of

MANUAL = {path.name[: -len(".scd")]: path.read_text() for path in (ROOT / "man").glob("*.scd")}
MANUAL_NAMES = {
    f"{name.strip()}({page.partition('.')[2]})"
    for page, text in MANUAL.items()
    for name in text.split("# NAME")[1].split(" - ")[0].split(",")
}
FOLDERS = r"bench|docs|examples|fusefs|libpfmcompat|man|scripts|tests|tools|\.ci"
SOURCE_PATH = rf"`(?!tools/perf/)((?:{FOLDERS})/[\w./-]*)"  # tools/perf is Linux's

def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))

def messages_in_the_source():
    """Adjacent string literals are joined, as the compiler does."""
    folders = (ROOT / name for name in ("libpfmcompat", "tools", "fusefs"))
    text = "".join(path.read_text() for folder in folders for path in folder.rglob("*.[ch]"))
    return re.sub(r'"[\s\\]*\n\s*"', "", text).replace('\\"', '"')

class References(unittest.TestCase):
    def assert_none(self, faults):
        listed = "\n".join(sorted(faults))
        if listed:
            self.fail(f"\n{listed}")

    def test_links_lead_to_files_and_headings(self):
        self.assert_none(
            f"{page.name}: {link}"
            for page in PAGES
            for link in links_of(page)
            if "://" not in link and not leads_somewhere(page, link)
        )

    def test_source_paths_exist(self):
        self.assert_none(
            f"{page.name}: {path}"
            for page in PAGES
            for path in re.findall(SOURCE_PATH, prose_of(page))
            if not any(ROOT.glob(path.rstrip("/") + "*"))
        )

    def test_the_readme_lists_every_guide(self):
        self.assert_none({str(page.relative_to(ROOT)) for page in PAGES[1:]} - set(links_of(PAGES[0])))

    def test_references_to_our_manual_pages_resolve(self):
        texts = {**MANUAL, **{page.name: prose_of(page) for page in PAGES}}
        self.assert_none(
            f"{where}: {name}({section})"
            for where, text in texts.items()
            for name, section in re.findall(r"\b(pfm\w+)[*`]?\((1|3pfmcompat)\)", text)
            if f"{name}({section})" not in MANUAL_NAMES
        )

    def test_every_manual_page_is_built(self):
        built = (ROOT / "man/meson.build").read_text()
        self.assert_none(page for page in MANUAL if f"'{page}'" not in built)

    def test_every_public_call_has_a_manual_page(self):
        exports = (ROOT / "libpfmcompat/libpfmcompat.map").read_text()
        exported = re.findall(r"\b(pfmc?_(?!private)\w+);", exports)
        self.assertIn("pfm_restart", exported)
        self.assert_none(name for name in exported if f"{name}(3pfmcompat)" not in MANUAL_NAMES)

    def test_troubleshooting_quotes_real_messages(self):
        source = messages_in_the_source()
        quoted = re.findall(r"^\| `(.+?)` \|", (ROOT / "docs/troubleshooting.md").read_text(), re.M)
        self.assertTrue(quoted)
        self.assert_none(
            message
            for message in quoted
            if not all(part.strip() in source for part in message.split("…"))
        )

tap.main()
