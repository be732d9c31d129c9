"""test_snippets.py BUILD_DIR: runs the commands and compiles the code that the pages show.

docs/development/testing.md says what a block may count on.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import tap
from pages import PAGES, ROOT, blocks_of, commands_in

BUILD = Path(sys.argv[1]).resolve()
PRELUDE = Path(__file__).with_name("prelude.sh").resolve()
MOUNT_POINT = re.compile(r"(?<![\w/.-])/pfm\b")
FRAGMENT = """
#include <perfmon/perfmon.h>
#include <perfmon/pfmcompat.h>
#include <perfmon/pfmlib.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
void fragment(int fd) {
%s
}
"""

def install(root):
    """Returns the environment of a user who has installed the build there."""
    command = ["meson", "install", "-C", BUILD, "--no-rebuild", "--quiet", "--destdir", root]
    subprocess.run(command, check=True)
    (module,) = root.rglob("pfmcompat.pc")
    (pfmrun,) = root.glob("**/bin/pfmrun")
    module.write_text(module.read_text().replace("prefix=/", f"prefix={root}/", 1))
    return os.environ | {
        "PATH": f"{pfmrun.parent}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(module.parent),
        "LD_LIBRARY_PATH": str(module.parent.parent),
        "BUILD_DIR": str(BUILD),
        "SOURCE_DIR": str(ROOT),
    }

def script_for(blocks, mount_point):
    lines = [f". {shlex.quote(str(PRELUDE))}"]
    for block in blocks:
        commands = commands_in(block)
        lines.append(f"echo '--- the block at line {block.line}'")
        if MOUNT_POINT.search(commands):
            lines.append(f"need_mount {mount_point}")
        if "$pid" in commands:
            lines.append("start_target")
        lines.append(MOUNT_POINT.sub(str(mount_point), commands))
    return "\n".join(lines)

class Snippets(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)

    def shell(self, script, *options):
        """Output goes to a file, since a daemon would keep a pipe open."""
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            with subprocess.Popen(
                ["bash", *options, "-ec", script],
                cwd=self.scratch,
                env=ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            ) as shell:
                try:
                    shell.wait(timeout=300)
                except subprocess.TimeoutExpired:
                    os.killpg(shell.pid, signal.SIGTERM)
            output.seek(0)
            self.assertEqual(shell.returncode, 0, output.read()[-3000:])

    def check_commands(self, blocks):
        for block in blocks:
            self.shell(commands_in(block), "-n")
        runnable = [block for block in blocks if not block.is_exempt]
        self.shell(script_for(runnable, self.scratch / "pfm"))

    def check_code(self, blocks):
        for block in blocks:
            source = f"line-{block.line}.c"
            is_whole = "#include" in block.text
            (self.scratch / source).write_text(block.text if is_whole else FRAGMENT % block.text)
            flags = "-D_GNU_SOURCE -Wall -Werror -Wno-unused $(pkg-config --cflags --libs pfmcompat)"
            if "int main(" in block.text:
                self.shell(f"cc {source} {flags} && ./a.out")
            else:
                self.shell(f"cc -c {source} {flags}")

def add_case(name, check, blocks):
    if blocks:
        setattr(Snippets, f"test_{name}", lambda self: check(self, blocks))

for page in PAGES:
    stem = page.stem.lower().replace("-", "_")
    commands = [block for block in blocks_of(page) if commands_in(block)]
    code = [block for block in blocks_of(page) if block.language == "c" and not block.is_exempt]
    add_case(f"commands_in_{stem}", Snippets.check_commands, commands)
    add_case(f"code_in_{stem}", Snippets.check_code, code)

with tempfile.TemporaryDirectory() as installed:
    ENVIRONMENT = install(Path(installed))
    tap.main()
