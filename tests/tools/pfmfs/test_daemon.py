"""Mounting and unmounting, the tree, and load."""

import os
import resource
import signal
import socket
import struct
import subprocess
from errno import EACCES, EEXIST, ENAMETOOLONG, ENOENT, EPERM
from pathlib import Path

import tap
from harness import (
    NOBODY,
    PATIENCE,
    TOOLS,
    Mounted,
    Unmounted,
    is_mounted,
    process_state,
    table,
    wait_until,
)

CLIENT = """
for round in 1 2 3 4 5 6 7 8 9 10; do
    mkdir "$1"
    printf '%s\\n' 'event 0 page-faults' 'period 0 10' 'buffer 4096' "load $2" start > "$1/ctl"
    echo "pmd $(($1 % 2)) $1" > shared/ctl
    echo work; read -r done
    echo unload > "$1/ctl"
    cat shared/pmds "$1/buffer" > /dev/null; ls > /dev/null
    grep -vc '^#' "$1/drain"
    rmdir "$1"
done
"""


class Life(Unmounted):
    def assert_explains(self, words, *command, **options):
        result = self.run_program(*command, **options)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn(words, result.stderr)

    def test_it_returns_with_the_mount_ready_and_ends_with_it(self):
        self.end_daemon(self.start_daemon(), self.scratch / "log")
        result = self.run_program(TOOLS["pfmfs"], "pfm", cwd=self.scratch)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertEqual(sorted(os.listdir(self.mount)), ["ctx", "events", "sys"])
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
            connection.connect(str(self.socket))
            peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 4)
        (pid,) = struct.unpack("i", peer)
        self.make("event 0 page-faults", "load self", "start")
        self.run_program("fusermount3", "-u", self.mount, check=True)
        wait_until(lambda: process_state(pid) == "Z")
        self.assertFalse(self.socket.exists())

    def test_sigterm_unmounts_under_blocked_readers(self):
        daemon = self.start_daemon()
        context = self.make("buffer 4096")
        readers = [self.blocked_reader(context / name) for name in ("msg", "drain") * 10]
        daemon.terminate()
        self.assertEqual(daemon.wait(PATIENCE), 0)
        self.assertFalse(is_mounted(self.mount) or self.socket.exists())
        for reader in readers:
            self.assertEqual(reader.communicate(timeout=PATIENCE)[0], b"")

    def test_a_forced_unmount_ends_it_under_a_blocked_reader(self):
        if os.geteuid() != 0:
            self.skipTest("only root can force an unmount")
        daemon = self.start_daemon()
        reader = self.blocked_reader(self.make() / "messages")
        self.run_program("umount", "--force", self.mount)
        self.assertEqual((reader.wait(PATIENCE), daemon.wait(PATIENCE)), (1, 0))

    def test_killed_under_a_blocked_reader(self):
        daemon = self.start_daemon()
        target = self.subject()
        context = self.make("event 0 page-faults", f"load {target.pid}", "start")
        reader = self.blocked_reader(context / "messages")
        daemon.kill()
        self.assertEqual((daemon.wait(), reader.wait(PATIENCE)), (-signal.SIGKILL, 1))
        self.assertEqual(target.ask("faults", 100), 0)
        self.assert_explains("fusermount3 -uz", TOOLS["pfmfs"])

    def test_a_second_daemon_is_refused(self):
        self.start_daemon()
        self.assert_explains("running already", TOOLS["pfmfs"])
        program = self.subject()
        program.ask("create")
        self.assertEqual(self.names(), [f"{program.pid}.0"])

    def test_what_is_wrong_is_named(self):
        pfmfs = TOOLS["pfmfs"]
        self.assert_explains("other users", pfmfs, "-o", "allow_other")
        self.assert_explains("No such file", pfmfs, self.scratch / "missing")
        self.assert_explains("not a directory", pfmfs, pfmfs)
        self.assert_explains("Usage", pfmfs, self.scratch, self.scratch)
        for name, value in [
            ("XDG_RUNTIME_DIR", ""),
            ("PFMCOMPAT_PMU", "z80"),
            ("PFMCOMPAT_FS_SOCKET", "relative"),
            ("PFMCOMPAT_FS_SOCKET", "/" + "x" * 200),
        ]:
            self.assert_explains(name, pfmfs, env={**self.env, name: value})
        self.assertFalse(is_mounted(self.mount) or self.socket.exists())

    def test_a_missing_device_is_named(self):
        self.need_root()
        script = 'mount -t tmpfs none /dev && exec "$0"'
        command = ["unshare", "-m", "sh", "-c", script, TOOLS["pfmfs"]]
        self.assert_explains("/dev/fuse is missing", *command)

    def test_a_file_in_the_sockets_place_is_kept(self):
        self.socket.write_text("mine")
        self.end_daemon(self.start_daemon(), self.scratch / "log")
        self.assertIn("will not appear", (self.scratch / "log").read_text())
        self.assertEqual(self.socket.read_text(), "mine")


class Tree(Mounted):
    def test_sys_is_the_perfmon_tree(self):
        tree = self.mount / "sys"
        files = {str(p.relative_to(tree)): p.read_text() for p in tree.rglob("*") if p.is_file()}
        names = ("version", "syscall", "pmu_desc/model", "pmu_desc/pmc0/addr")
        self.assertEqual([files[n] for n in names], ["2.82\n", "8000\n", "AMD64\n", "0xc0010000\n"])
        self.make("load self")
        self.assertEqual(files["task_sessions_count"], "0\n")
        self.assertEqual((tree / "task_sessions_count").read_text(), "1\n")

    def test_every_listed_event_is_accepted(self):
        rows = table((self.mount / "events").read_text())
        self.assertIn("page-faults", [row[0] for row in rows])
        self.assertIn(["RETIRED_BRANCH_INSTRUCTIONS", "amd64", "mapped"], [row[:3] for row in rows])
        self.make(*(f"event 0 {row[0]}" for row in rows))

    def test_only_contexts_can_be_made_and_removed(self):
        context = self.make()
        self.assertEqual(
            sorted(os.listdir(context.path)),
            "buffer counts ctl drain error messages msg perf.data pmcs pmds samples sets".split()
            + ["status"],
        )
        self.assert_fails(EEXIST, context.path.mkdir)
        self.assert_fails(ENAMETOOLONG, (self.mount / "ctx" / ("x" * 256)).mkdir)
        self.assert_fails(EACCES, (context / "inner").mkdir)
        self.assert_fails(EACCES, (context / "clt").write_text, "start")
        self.assert_fails(EACCES, (context / "pmds").write_text, "0")
        self.assert_fails(EACCES, context.text, "ctl")
        self.assert_fails(EPERM if os.geteuid() == 0 else EACCES, (context / "ctl").unlink)
        self.assertEqual(context.text("error"), "")

    def test_rmdir_ends_a_context_whose_files_are_open(self):
        context = self.make("pmd 0 5", "load self")
        ctl, pmds = self.open(context / "ctl", os.O_WRONLY), self.open(context / "pmds")
        context.path.rmdir()
        self.assertEqual((self.mount / "sys/task_sessions_count").read_text(), "0\n")
        self.assertEqual(self.make().rows("pmds"), [])
        self.assert_fails(ENOENT, os.write, ctl, b"start\n")
        self.assertIn(b"0 0 5", os.read(pmds, 100))

    def test_another_user_cannot_look(self):
        self.need_root()
        self.scratch.chmod(0o755)
        result = self.run_program("stat", self.mount, user=NOBODY, group=NOBODY, extra_groups=[])
        self.assertIn("Permission denied", result.stderr)

    def test_a_thousand_contexts_count_at_once(self):
        if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 8192:
            self.skipTest("the hard limit on descriptors is below 8192")

        def descriptors():
            return len(list(Path(f"/proc/{self.daemon.pid}/fd").iterdir()))

        at_first = descriptors()
        targets = [self.subject() for _ in range(10)]
        contexts = [self.make("event 0 page-faults", name=f"{n:03}") for n in range(1000)]
        for n, context in enumerate(contexts):
            context.ctl(f"pmd 0 {n}", f"load {targets[n % 10].pid}", "start")
        self.assertEqual(self.names(), [context.path.name for context in contexts])
        for number, target in enumerate(targets):
            target.ask("faults", 100 * number)
        self.assertEqual([c.pmd(0) for c in contexts], [n + n % 10 * 100 for n in range(1000)])
        for context in contexts:
            context.path.rmdir()
        self.assertEqual(self.names(), [])
        wait_until(lambda: descriptors() <= at_first)

    def test_sixteen_clients_at_once(self):
        shared = self.make(name="shared")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        targets = [self.subject() for _ in range(16)]
        clients = [
            self.spawn("dash", "-ec", CLIENT, "-", n, target.pid, cwd=self.mount / "ctx", **pipes)
            for n, target in enumerate(targets)
        ]
        for _ in range(10):
            for number, (client, target) in enumerate(zip(clients, targets)):
                self.assertEqual(client.stdout.readline(), b"work\n")
                target.ask("faults", 10 * (number + 1))
            for client in clients:
                client.stdin.write(b"\n")
            self.assertEqual([int(c.stdout.readline()) for c in clients], list(range(1, 17)))
        self.assertEqual([client.wait(PATIENCE) for client in clients], [0] * 16)
        self.assertEqual((self.names(), shared.pmd(0) % 2, shared.pmd(1) % 2), (["shared"], 0, 1))


tap.main()
