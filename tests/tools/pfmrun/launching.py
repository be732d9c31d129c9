"""What the tests of pfmrun share. Their one argument is the build directory."""

import os
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
PFMRUN = BUILD / "tools/pfmrun/pfmrun"
WATCH = "RETIRED_BRANCH_INSTRUCTIONS=mem:0x70000000:w"
LIMIT = 60

ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("PFMCOMPAT_", "LIBPFM_", "LD_"))
} | {"PFMCOMPAT_FS_SOCKET": "off", "LC_ALL": "C"}


def run(*command, env=None, **keywords):
    return subprocess.run(
        list(map(str, command)),
        env=ENVIRONMENT | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=LIMIT,
        check=False,
        **keywords,
    )


def pfmrun(*words, **keywords):
    return run(PFMRUN, *words, **keywords)


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


class Case(unittest.TestCase):
    maxDiff = None

    def program(self, name):
        path = BUILD / "tests/tools/pfmrun" / name
        if not path.exists():
            self.skipTest(f"this build cannot make {name}")
        return path

    def scratch(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        return Path(directory.name)

    def succeeds(self, result):
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def fails(self, result, status, reason):
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        self.assertRegex(result.stderr, reason)

    def eventually(self, condition):
        deadline = time.monotonic() + LIMIT
        while not condition():
            self.assertLess(time.monotonic(), deadline, "the condition never held")
            time.sleep(0.005)
