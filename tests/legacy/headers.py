"""Each public header compiles alone in old and new dialects, with the old layouts too."""

import shutil
import subprocess
import sys
import unittest
from pathlib import Path

import tap

INCLUDE = Path(sys.argv.pop(1))
HEADERS = sorted(path.name for path in (INCLUDE / "perfmon").glob("*.h"))
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic-errors"]


class Headers(unittest.TestCase):
    def compile(self, compiler, language, source, *flags):
        if shutil.which(compiler) is None:
            self.skipTest(f"{compiler} is not installed")
        command = [compiler, "-x", language, "-fsyntax-only", f"-I{INCLUDE}", *flags, "-"]
        return subprocess.run(command, input=source, text=True, capture_output=True, check=False)

    def assert_each_compiles(self, compiler, language, standard):
        self.assertIn("perfmon.h", HEADERS)
        for header in HEADERS:
            source = f"#include <perfmon/{header}>\n" * 2 + "extern int something;\n"
            result = self.compile(compiler, language, source, f"-std={standard}", *STRICT)
            self.assertEqual(result.returncode, 0, result.stderr)

    def test_alone_as_c89(self):
        self.assert_each_compiles("cc", "c", "c89")

    def test_alone_as_c11(self):
        self.assert_each_compiles("cc", "c", "c11")

    def test_alone_as_cxx98(self):
        self.assert_each_compiles("c++", "c++", "c++98")

    def test_alone_as_cxx17(self):
        self.assert_each_compiles("c++", "c++", "c++17")

    def test_both_spellings_of_the_current_offset_are_one_field(self):
        source = """#include <perfmon/perfmon_dfl_smpl.h>
            typedef char old[offsetof(pfm_dfl_smpl_hdr_t, hdr_cur_offs) == 8 ? 1 : -1];
            typedef char other[offsetof(pfm_dfl_smpl_hdr_t, hdr_cur_off) == 8 ? 1 : -1];"""
        result = self.compile("cc", "c", source, "-std=c89", *STRICT)
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_with_each_macro_for_the_old_layouts(self):
        source = "#include <perfmon/pfmcompat.h>\n#include <perfmon/pfmlib.h>\n"
        source += "typedef char old[sizeof(pfarg_msg_t) == 56 ? 1 : -1];\n"
        for macro in ("OLD_PFMV2", "VERSION_22", "VERSION_23", "VERSION_24"):
            result = self.compile("cc", "c", source, f"-DPFMLIB_{macro}", "-std=c89", *STRICT)
            self.assertEqual(result.returncode, 0, result.stderr)


if __name__ == "__main__":
    tap.main()
