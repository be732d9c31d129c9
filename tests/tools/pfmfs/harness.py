"""A pfmfs on a real mount for each case, with a socket of its own, and programs to watch."""

import errno
import os
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

TOOLS = {name: os.path.abspath(path) for name, path in (arg.split("=", 1) for arg in sys.argv[1:])}
PATIENCE = 30
WORD_A, WORD_B = "mem:0x70000000:w", "mem:0x70000040:w"
MAP = f"RETIRED_BRANCH_INSTRUCTIONS={WORD_A},RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS={WORD_B}"
HEADER_SIZE, ENTRY_SIZE = 128, 40
NOBODY = 65534


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("the condition never held")
        time.sleep(0.002)


def is_mounted(path):
    return f" {path} " in Path("/proc/self/mountinfo").read_text()


def process_state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def stop(pid):
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: all(process_state(tid) == "T" for tid in os.listdir(f"/proc/{pid}/task")))


def table(text):
    return [line.split() for line in text.splitlines() if not line.startswith("#")]


def entry_count(buffer):
    return struct.unpack_from("=Q", buffer)[0]


def entries(buffer):
    """(tid, period, ip, time) of each entry, where no PMD is recorded."""
    rows = (
        struct.unpack_from("=I4xqQQ", buffer, HEADER_SIZE + ENTRY_SIZE * i)
        for i in range(entry_count(buffer))
    )
    return [(tid, -reset, ip, stamp) for tid, reset, ip, stamp in rows]


class Context:
    def __init__(self, path):
        self.path = path

    def __truediv__(self, name):
        return self.path / name

    def write(self, *pieces):
        fd = os.open(self / "ctl", os.O_WRONLY)
        try:
            for piece in pieces:
                os.write(fd, piece)
        finally:
            os.close(fd)

    def ctl(self, *lines):
        try:
            self.write("".join(f"{line}\n" for line in lines).encode())
        except OSError as error:
            raise AssertionError(self.text("error")) from error

    def text(self, name):
        return (self / name).read_text()

    def rows(self, name):
        return table(self.text(name))

    def fields(self, name="status"):
        return dict(line.split(" ", 1) for line in self.text(name).splitlines())

    def pmd(self, number, event_set=0):
        return {(int(row[0]), int(row[1])): int(row[2]) for row in self.rows("pmds")}[
            event_set, number
        ]

    def state(self):
        """All but the sets' durations, which grow until a target has really gone to sleep."""
        sets = [row[:2] + row[3:] for row in self.rows("sets")]
        return [self.text(name) for name in ("status", "pmcs", "pmds")] + sets


class Subject:
    """subject.c, after all its code has run once, so that it has no page faults of its own."""

    def __init__(self, process):
        self.process = process
        for order in ("faults", "a", "b", "spin") * 2:
            self.ask(order, 100)
        self.pid = self.ask("pid")

    def tell(self, order, number=0):
        self.process.stdin.write(f"{order} {number}\n".encode())
        self.process.stdin.flush()

    def answer(self):
        return int(self.process.stdout.readline())

    def ask(self, order, number=0):
        self.tell(order, number)
        return self.answer()

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)
        self.process.wait(PATIENCE)


def time_is_up(*_):
    raise AssertionError("the case hung")


class Unmounted(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        if not os.access("/dev/fuse", os.R_OK | os.W_OK):
            self.skipTest("/dev/fuse is missing or cannot be opened")
        if shutil.which("fusermount3") is None:
            self.skipTest("fusermount3 is not installed")
        signal.signal(signal.SIGALRM, time_is_up)
        signal.alarm(3 * PATIENCE)
        self.addCleanup(signal.alarm, 0)

        self.scratch = Path(tempfile.mkdtemp(prefix="pfmfs-", dir="/tmp"))
        self.mount = self.scratch / "pfm"
        self.socket = self.scratch / f"pfmfs-{os.geteuid()}.socket"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("PFMCOMPAT_")}
        self.env.update(XDG_RUNTIME_DIR=str(self.scratch), PFMCOMPAT_MAP=MAP, LC_ALL="C")
        self.addCleanup(shutil.rmtree, self.scratch)
        self.addCleanup(self.clear_mount)

    def clear_mount(self):
        if is_mounted(self.mount):
            subprocess.run(["fusermount3", "-uz", self.mount], check=True)

    def spawn(self, *command, **options):
        process = subprocess.Popen([str(word) for word in command], **{"env": self.env, **options})
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def run_program(self, *command, **options):
        usual = {"env": self.env, "capture_output": True, "text": True, "timeout": PATIENCE}
        return subprocess.run([str(word) for word in command], **{**usual, **options})

    def start_daemon(self):
        log = self.scratch / "log"
        with log.open("w") as output:
            daemon = self.spawn(TOOLS["pfmfs"], "-f", stderr=output)
        wait_until(lambda: is_mounted(self.mount) or daemon.poll() is not None)
        if daemon.poll() is not None and "cannot mount" in log.read_text():
            self.skipTest(" ".join(log.read_text().split()))
        self.assertIsNone(daemon.poll(), log.read_text())
        self.addCleanup(self.end_daemon, daemon, log)
        return daemon

    def end_daemon(self, daemon, log):
        """Every case thus checks a clean end, and what the sanitizers have to say."""
        if daemon.returncode is None:
            daemon.send_signal(signal.SIGCONT)
            daemon.terminate()
            self.assertEqual(daemon.wait(PATIENCE), 0, log.read_text())
            self.assertFalse(is_mounted(self.mount))

    def subject(self, *command, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return Subject(self.spawn(*(command or [TOOLS["subject"]]), **pipes, **options))

    def make(self, *lines, name="test"):
        context = Context(self.mount / "ctx" / name)
        context.path.mkdir()
        context.ctl(*lines)
        return context

    def names(self):
        return sorted(os.listdir(self.mount / "ctx"))

    def open(self, path, flags=os.O_RDONLY):
        fd = os.open(path, flags)
        self.addCleanup(self.close, fd)
        return fd

    @staticmethod
    def close(fd):
        try:
            os.close(fd)
        except OSError as error:
            if error.errno != errno.ENOTCONN:
                raise

    def blocked_reader(self, path):
        reader = self.spawn("cat", path, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

        def is_reading():
            self.assertIsNone(reader.poll())
            call = Path(f"/proc/{reader.pid}/syscall").read_text().split()
            try:
                return os.readlink(f"/proc/{reader.pid}/fd/{int(call[1], 16)}") == str(path)
            except (IndexError, OSError):
                return False

        wait_until(is_reading)
        return reader

    def assert_fails(self, code, function, *arguments):
        with self.assertRaises(OSError) as caught:
            function(*arguments)
        self.assertEqual(errno.errorcode[caught.exception.errno], errno.errorcode[code])

    def assert_refused(self, context, line, code, reason=""):
        before = context.state()
        with self.assertRaises(OSError, msg=line) as caught:
            context.write(f"{line}\n".encode())
        error = context.fields("error")
        self.assertEqual(caught.exception.errno, code, error)
        self.assertEqual((error["line"], error["errno"]), (line, errno.errorcode[code]))
        self.assertIn(reason, error["reason"])
        self.assertEqual(context.state(), before, line)

    def need_root(self):
        if os.geteuid() != 0:
            self.skipTest("only root can become another user")


class Mounted(Unmounted):
    def setUp(self):
        super().setUp()
        self.daemon = self.start_daemon()
