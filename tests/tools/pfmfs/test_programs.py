"""Other programs' contexts in the mount, and both ends of the hand-over."""

import mmap
import os
import signal
import socket
import struct
import subprocess
from contextlib import contextmanager
from errno import EBUSY, ENOENT, EPERM, ETIMEDOUT

import tap
from harness import (
    NOBODY,
    PATIENCE,
    TOOLS,
    Context,
    Mounted,
    Unmounted,
    entries,
    entry_count,
    stop,
    wait_until,
)

OFFER = struct.Struct("=IiI")


@contextmanager
def as_nobody():
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


class Programs(Mounted):
    def sampling_program(self, *command):
        program = self.subject(*command)
        self.assertEqual((program.ask("create"), program.ask("sample", 10)), (0, 0))
        return program, Context(self.mount / "ctx" / f"{program.pid}.0")

    def read_and_reset(self, *command):
        program, context = self.sampling_program(*command)
        self.assertEqual(self.names(), [context.path.name])
        program.ask("a", 125)
        program.ask("b", 42)
        status = context.fields()
        self.assertEqual(
            [status[key] for key in ("state", "mode", "target", "samples")],
            ["loaded", "default", str(program.pid), "12"],
        )
        self.assertEqual(context.pmd(1), 42)
        saved = entries((context / "buffer").read_bytes())
        self.assertEqual([entry[:2] for entry in saved], [(program.pid, 10)] * 12)

        self.assert_refused(context, "restart", EBUSY)
        context.ctl("reset buffer", "pmd 1 1000")
        self.assertEqual((program.ask("entries"), program.ask("read", 1)), (0, 1000))
        program.ask("a", 5)
        self.assertEqual((program.ask("entries"), len(context.rows("samples"))), (1, 1))

        program.ask("close")
        wait_until(lambda: self.names() == [])
        self.assert_fails(ENOENT, context.text, "pmds")

    def test_a_relinked_program_is_read_and_reset(self):
        self.read_and_reset(TOOLS["subject"])

    def test_an_old_binary_under_pfmrun_is_read_and_reset(self):
        self.read_and_reset(TOOLS["pfmrun"], "--", TOOLS["old"])

    def test_a_static_binary_under_pfmrun_is_read_and_reset(self):
        if "static" not in TOOLS:
            self.skipTest("this pfmrun is built without its seccomp frontend")
        self.read_and_reset(TOOLS["pfmrun"], "--static", "--", TOOLS["static"])

    def test_contexts_are_numbered_and_go_with_their_program(self):
        program = self.subject()
        for order in ("create", "create", "close", "create"):
            program.ask(order)
        wait_until(lambda: self.names() == [f"{program.pid}.0", f"{program.pid}.2"])
        self.assert_fails(EPERM, os.rmdir, self.mount / "ctx" / f"{program.pid}.0")
        program.kill()
        self.assertEqual(self.names(), [])

    def test_messages_stay_the_programs(self):
        program, context = self.sampling_program()
        program.ask("a", 2000)
        self.assertEqual(context.fields()["state"], "masked")
        for name in ("msg", "messages"):
            self.assert_fails(EPERM, context.text, name)
        self.assertEqual(program.ask("message"), 1)

    def test_a_mapping_is_live_and_outlives_the_program(self):
        program, context = self.sampling_program()
        fd = self.open(context / "buffer")
        with mmap.mmap(fd, 0, mmap.MAP_PRIVATE, mmap.PROT_READ) as mapping:
            self.assertEqual(entry_count(mapping), 0)
            program.ask("a", 40)
            wait_until(lambda: entry_count(mapping) == 4)
            program.kill()
            self.assertEqual(self.names(), [])
            self.assertEqual((len(entries(mapping)), len(entries(os.read(fd, 4096)))), (4, 4))

    def test_drain_streams_until_the_program_ends(self):
        program, context = self.sampling_program()
        reader = self.blocked_reader(context / "drain")
        program.ask("a", 30)
        self.assertTrue(reader.stdout.readline().startswith(b"#"))
        for _ in range(3):
            self.assertEqual(int(reader.stdout.readline().split()[0]), program.pid)
        self.assertEqual(program.ask("entries"), 0)
        program.kill()
        self.assertEqual((reader.stdout.read(), reader.wait(PATIENCE)), (b"", 0))

    def test_a_stopped_program_hangs_nobody(self):
        program, context = self.sampling_program()
        _, other = self.sampling_program()
        stop(program.pid)
        reader = self.spawn("cat", context / "pmds", stderr=subprocess.PIPE)
        self.assertEqual((other.pmd(1), len(self.names())), (0, 2))
        self.assertIn(b"timed out", reader.communicate(timeout=PATIENCE)[1])
        self.assert_fails(ETIMEDOUT, context.write, b"pmd 1 5\n")
        self.assertIn("stopped", context.fields("error")["reason"])
        os.kill(program.pid, signal.SIGCONT)
        self.assertEqual(program.ask("read", 1), 0)
        wait_until(lambda: self.run_program("cat", context / "status").returncode == 0)
        self.assertEqual(context.pmd(1), 0)

    def test_a_stopped_daemon_hangs_no_program(self):
        program, context = self.sampling_program()
        other = self.subject()
        stop(self.daemon.pid)
        self.assertEqual((other.ask("churn", 1000), other.ask("create")), (0, 0))
        program.ask("b", 9)
        self.assertEqual(program.ask("read", 1), 9)
        other.kill()
        self.daemon.send_signal(signal.SIGCONT)
        wait_until(lambda: self.names() == [context.path.name])

    def test_a_killed_daemon_harms_no_program_and_can_be_replaced(self):
        program, context = self.sampling_program()
        self.assertEqual(context.pmd(1), 0)
        self.daemon.kill()
        self.daemon.wait()
        program.ask("a", 30)
        self.assertEqual((program.ask("entries"), program.ask("create")), (3, 0))
        self.clear_mount()
        self.start_daemon()
        program.ask("create")
        self.assertEqual(self.names(), [f"{program.pid}.2"])

    def test_a_program_can_stay_out(self):
        program = self.subject(env={**self.env, "PFMCOMPAT_FS_SOCKET": "off"})
        self.assertEqual((program.ask("create"), self.names()), (0, []))


class HandOver(Unmounted):
    """The test stands in for one end."""

    def new_socket(self):
        end = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        end.settimeout(PATIENCE)
        self.addCleanup(end.close)
        return end

    def bound_socket(self):
        listener = self.new_socket()
        listener.bind(str(self.scratch / "stand-in"))
        return listener

    def offer_to(self, listener):
        program = self.subject(env={**self.env, "PFMCOMPAT_FS_SOCKET": listener.getsockname()})
        self.assertEqual(program.ask("create"), 0)
        with listener.accept()[0] as connection:
            offer, links, *_ = socket.recv_fds(connection, 100, 1)
        for link in links:
            self.addCleanup(os.close, link)
        return offer, links

    def real_offer(self):
        listener = self.bound_socket()
        listener.listen()
        return self.offer_to(listener)

    def connect(self):
        connection = self.new_socket()
        connection.connect(str(self.socket))
        return connection

    def test_a_program_gives_another_user_nothing(self):
        self.need_root()
        listener = self.bound_socket()
        with as_nobody():
            listener.listen()
        self.assertEqual(self.offer_to(listener), (b"", []))

    def test_pfmfs_takes_nothing_from_another_user(self):
        self.need_root()
        daemon = self.start_daemon()
        offer, links = self.real_offer()
        self.assertEqual(self.socket.stat().st_mode & 0o777, 0o600)
        self.scratch.chmod(0o755)
        self.socket.chmod(0o666)
        stop(daemon.pid)
        with as_nobody():
            socket.send_fds(self.connect(), [offer], links)
        daemon.send_signal(signal.SIGCONT)
        self.assertEqual(self.names(), [])
        socket.send_fds(self.connect(), [offer], links)
        self.assertEqual(self.names(), [f"{os.getpid()}.0"])

    def test_bad_offers_are_dropped(self):
        daemon = self.start_daemon()
        offer, links = self.real_offer()
        protocol = OFFER.unpack(offer)[0]
        self.assertEqual(self.names(), [])
        descriptors = len(os.listdir(f"/proc/{daemon.pid}/fd"))
        silent = self.connect()
        for packet, fds in [
            (offer, []),
            (offer, links * 3),
            (offer, [self.open("/dev/null")]),
            (offer, [self.new_socket().fileno()]),
            (offer[:-1], links),
            (offer + b"x", links),
            (OFFER.pack(protocol + 1, 0, 0), links),
            (OFFER.pack(protocol, -1, 0), links),
        ]:
            socket.send_fds(self.connect(), [packet], fds)
            self.assertEqual(self.names(), [], packet)
        silent.close()
        wait_until(lambda: len(os.listdir(f"/proc/{daemon.pid}/fd")) == descriptors)


tap.main()
