"""scripts/layers passes a small tree that keeps the rules, and names each way of breaking one."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import tap

LAYERS = Path(sys.argv.pop(1)).resolve()
TABLE = """
[may use]
* = support
support =
pmu =
contract = pmu/pmu.h
hooks = contract
fusefs = pmu
tools = pmu
"""
CLEAN = {
    "libpfmcompat/support/text.c": "int text(void) { return 0; }",
    "libpfmcompat/pmu/pmu.h": "int pmu_open(void);",
    "libpfmcompat/pmu/inner.h": "int pmu_inner(void);",
    "libpfmcompat/pmu/pmu.c": "int pmu_open(void) { return 1; } int pmu_inner(void) { return 2; }",
    "libpfmcompat/pmu/libpfm4.c": "int pfm_start(void); int theirs(void) { return pfm_start(); }",
    "libpfmcompat/contract/rule.c": """#include "pmu/pmu.h"
        #include <string.h>
        int text(void);
        int rule(const char *name) { return pmu_open() + text() + (int)strlen(name); }""",
    "libpfmcompat/hooks/hooks.c": "int close(int fd) { return fd; } int pfm_start() { return 0; }",
    "fusefs/node.h": "int node(void);",
    "fusefs/node.c": "int close(int); int node(void) { return close(3); }",
    "tools/main.c": '#include "pmu/inner.h"\nint main(void) { return pmu_inner(); }',
}


def calling(name, own="added"):
    return f"int {name}(); int {own}(void) {{ return {name}(); }}"


def layers(added, opening="/* A job. */\n"):
    with tempfile.TemporaryDirectory() as folder:
        root, commands = Path(folder), []
        (root / "layers.txt").write_text(TABLE)
        for name, text in (CLEAN | added).items():
            for base in root, root / "build":
                (base / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(f"{opening if name in added else '/* A job. */'}\n{text}\n")
            if name.endswith(".c"):
                commands.append({"file": f"../{name}", "output": f"{name}.o"})
        for each in commands:
            flags = ["-w", "-I../libpfmcompat", "-I../fusefs", "-o", each["output"]]
            subprocess.run(["cc", "-c", each["file"], *flags], cwd=root / "build", check=True)
        (root / "build/compile_commands.json").write_text(json.dumps(commands))
        command = [sys.executable, LAYERS, "--root", root, root / "build"]
        return subprocess.run(command, capture_output=True, text=True, check=False)


class Layers(unittest.TestCase):
    def assert_named(self, added, *kinds, **options):
        """The added files, and no others, are named for exactly these violations."""
        result = layers(added, **options)
        named = [(line.split(":")[0], line.split("[")[-1]) for line in result.stderr.splitlines()]
        self.assertEqual(named, [(name, f"{kind}]") for name, kind in zip(added, kinds)])
        self.assertEqual(result.returncode, 1)

    def test_a_clean_tree_passes_and_is_counted(self):
        result = layers({})
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertIn("tools: 3 lines in 1 files\nall C: 24 lines in 10 files\n", result.stdout)

    def test_an_include_from_outside_the_row(self):
        for spelling in '"pmu/pmu.h"', '"../pmu/pmu.h"', "<pmu/pmu.h>":
            self.assert_named({"libpfmcompat/support/a.h": f"#include {spelling}"}, "uses pmu")

    def test_a_program_that_includes_the_other(self):
        self.assert_named({"tools/a.c": '#include "node.h"'}, "uses fusefs")

    def test_another_header_than_the_one_in_the_row(self):
        self.assert_named({"libpfmcompat/contract/a.c": '#include "pmu/inner.h"'}, "uses pmu")

    def test_a_symbol_from_outside_the_row(self):
        self.assert_named({"libpfmcompat/pmu/a.c": calling("rule")}, "uses contract")

    def test_a_symbol_that_the_header_in_the_row_lacks(self):
        self.assert_named({"libpfmcompat/contract/a.c": calling("pmu_inner")}, "uses pmu")

    def test_a_cycle_of_calls(self):
        ring = {f"tools/{own}.c": calling(name, own) for own, name in ["ab", "bc", "ca"]}
        self.assert_named(ring, "cycle", "cycle", "cycle")

    def test_a_cycle_of_headers(self):
        pair = {"tools/a.h": '#include "b.h"', "tools/b.h": '#include "a.h"'}
        self.assert_named(pair, "cycle", "cycle")

    def test_libc_in_the_contract(self):
        for name in "syscall", "close", "memfd_create":
            self.assert_named({"libpfmcompat/contract/a.c": calling(name)}, "impure")

    def test_a_file_with_no_opening_comment(self):
        self.assert_named({"tools/a.c": "", "tools/b.h": ""}, "comment", "comment", opening="")

    def test_a_folder_with_no_row(self):
        self.assert_named({"libpfmcompat/new/a.c": ""}, "unlisted")


tap.main()
