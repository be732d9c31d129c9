"""Builds and runs small programs in a scratch folder, as a user of the libraries would."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["BUILD_ROOT"])
LIBRARIES = BUILD / "libpfmcompat"
LEGACY = LIBRARIES / "legacy"
ARCHIVE = LIBRARIES / "libpfmcompat.a"
SHARED = LIBRARIES / "libpfmcompat.so"
CC = os.environ["TEST_CC"].split()

# Meson points it at the build's libraries, which would hide a fault in the installed ones.
os.environ.pop("LD_LIBRARY_PATH", None)


def linked_with(directory, name):
    return [f"-L{directory}", f"-l{name}", f"-Wl,-rpath,{directory}"]


class Rig(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)

    def lay_skeleton(self):
        """Where a program with the archive inside finds it, when nothing is installed."""
        link = self.scratch / "pfmcompat/sysfs"
        if not link.exists():
            link.parent.mkdir()
            link.symlink_to(LIBRARIES / "sysfs/sysfs")

    def run_quietly(self, *command, **variables):
        """Its output. It must succeed and write nothing to standard error, not even a warning."""
        done = subprocess.run(
            [str(word) for word in command],
            cwd=self.scratch,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=100,
        )
        self.assertEqual((done.returncode, done.stderr), (0, ""), done.stdout + done.stderr)
        return done.stdout

    def build(self, name, *words, compiler=CC, include=LEGACY / "include"):
        """A word that ends in .c is a source in this folder, unless it is a whole path."""
        words = [HERE / word if str(word).endswith(".c") else word for word in words]
        if any(str(word).endswith((".a", "-static")) for word in words):
            self.lay_skeleton()
        flags = ["-D_GNU_SOURCE", f"-I{include}", "-Wl,--no-as-needed"]
        self.run_quietly(*compiler, *flags, *words, "-o", name)
        return self.scratch / name

    def build_library(self, name, *words):
        return self.build(name, "-shared", "-fPIC", *words)

    def source(self, name, text):
        (self.scratch / name).write_text(text)
        return self.scratch / name
