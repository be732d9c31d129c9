"""The buffer, its text, draining and the messages."""

import json
import mmap
import os
import select
import shutil
import signal
import struct
import subprocess
from errno import EAGAIN, EINVAL, ENODEV
from pathlib import Path

import tap
from harness import (
    ENTRY_SIZE,
    HEADER_SIZE,
    PATIENCE,
    TOOLS,
    WORD_A,
    WORD_B,
    Mounted,
    entries,
    entry_count,
    process_state,
    table,
    wait_until,
)

MANUAL = Path(__file__).parents[3] / "docs/pfmfs.md"


def manuals_example():
    """With the target's work done between its lines."""
    section = MANUAL.read_text().split("## Sampling one thread")[1]
    block = section.split("```sh\n")[1].split("```")[0]
    make, begin, show, stream = block.replace("/pfm/", "").splitlines()
    prelude = 'pid=$1; work() { echo "work $1"; read -r done; }'
    return "\n".join([prelude, make, begin, "work 1050", show, "work 2050", stream])


class Sampling(Mounted):
    def sampled(self, period=10, size=65536, event=WORD_A):
        target = self.subject()
        context = self.make(f"event 0 {event}", f"period 0 {period}", f"buffer {size}")
        context.ctl(f"load {target.pid}", "start")
        return target, context

    def map(self, context, flags=mmap.MAP_PRIVATE):
        with open(context / "buffer", "rb") as file:
            mapping = mmap.mmap(file.fileno(), 0, flags, mmap.PROT_READ)
        self.addCleanup(mapping.close)
        return mapping

    def capacity(self, context):
        size, least_space = struct.unpack_from("=QQ", (context / "buffer").read_bytes(), 24)
        return (size - HEADER_SIZE - least_space) // ENTRY_SIZE + 1

    def test_the_example_from_dash(self):
        target = self.subject()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        shell = self.spawn("dash", "-ec", manuals_example(), "-", target.pid, cwd=self.mount, **pipes)

        def lines_before_work():
            lines = []
            while not (line := shell.stdout.readline().decode()).startswith("work"):
                self.assertTrue(line)
                lines.append(line)
            target.ask("faults", int(line.split()[1]))
            shell.stdin.write(b"\n")
            return table("".join(lines))

        lines_before_work()
        shown = lines_before_work()
        drained = table("".join(shell.stdout.readline().decode() for _ in range(1 + 21)))
        self.assertIsNone(shell.poll())
        target.kill()
        self.assertEqual((shell.stdout.read(), shell.wait(PATIENCE)), (b"", 0))
        self.assertEqual((len(shown), len(drained)), (10, 21))
        for pid, tid, _, *rest in shown + drained:
            self.assertEqual([pid, tid, *rest[:3]], [str(target.pid)] * 2 + ["0", "0", "100"])
        self.assertEqual(len({row[6] for row in shown + drained}), 31)

    def test_text_and_bytes_agree(self):
        target, context = self.sampled(size=5000)
        target.ask("a", 255)
        image = (context / "buffer").read_bytes()
        self.assertEqual((len(image), (context / "buffer").stat().st_size), (128 + 25 * 40, 5000))
        self.assertEqual(entry_count(image), 25)
        rows = [(int(r[1]), int(r[5]), int(r[7], 16), int(r[6])) for r in context.rows("samples")]
        self.assertEqual(rows, entries(image))
        self.assertEqual(self.map(context)[:], image.ljust(5000, b"\0"))

    def test_samples_carry_recorded_pmds(self):
        target, context = self.sampled()
        context.ctl(f"event 1 {WORD_B}", "period 0 10 smpl-pmds=1", "period 0 5")
        for _ in range(3):
            target.ask("b", 7)
            target.ask("a", 5)
        self.assertEqual([row[8:] for row in context.rows("samples")], [["7"], ["14"], ["21"]])

    def test_poll_and_a_live_mapping(self):
        target, context = self.sampled(size=3 * 4096)
        capacity = self.capacity(context)
        mapping = self.map(context)
        messages = self.open(context / "msg", os.O_RDONLY | os.O_NONBLOCK)
        poller = select.poll()
        poller.register(messages, select.POLLIN)
        seen = set()

        for batch in range(3):
            self.assertEqual((entry_count(mapping), poller.poll(0)), (0, []))
            self.assert_fails(EAGAIN, os.read, messages, 64)
            target.ask("a", 70)
            wait_until(lambda: entry_count(mapping) == 7)
            target.tell("a", 10 * (capacity - 7))
            self.assertEqual(poller.poll(PATIENCE * 1000), [(messages, select.POLLIN)])
            self.assertEqual(entry_count(mapping), capacity)
            seen.update(entries(mapping))
            self.assertEqual(len(seen), capacity * (batch + 1))

            self.assert_fails(EINVAL, os.read, messages, 63)
            message = os.read(messages, 4096)
            self.assertEqual(len(message), 64)
            fields = struct.unpack_from("=II4xI8xQ", message)
            self.assertEqual(fields, (1, target.pid, target.pid, 1))
            self.assertEqual(context.fields()["state"], "masked")
            target.answer()
            context.ctl("restart")
        self.assertEqual({entry[:2] for entry in seen}, {(target.pid, 10)})

    def test_a_shared_mapping_is_live_from_linux_6_6(self):
        target, context = self.sampled()
        if tuple(int(part) for part in os.uname().release.split("-")[0].split(".")[:2]) < (6, 6):
            self.assert_fails(ENODEV, self.map, context, mmap.MAP_SHARED)
            return
        mapping = self.map(context, mmap.MAP_SHARED)
        self.assertEqual(entry_count(mapping), 0)
        target.ask("a", 30)
        wait_until(lambda: entry_count(mapping) == 3)

    def test_a_copy_is_whole_across_a_reset(self):
        target, context = self.sampled()
        target.ask("a", 2000)
        before = entries((context / "buffer").read_bytes())
        fd = self.open(context / "buffer")
        image = os.read(fd, 1000)
        context.ctl("reset buffer")
        target.ask("a", 1000)
        self.assertEqual(entries(image + os.read(fd, 65536)), before)
        self.assertEqual(entry_count(os.pread(fd, 8, 0)), 100)

    def test_the_buffer_changes_on_a_live_context(self):
        target, context = self.sampled()
        old = self.map(context)
        target.ask("a", 50)
        before = context.rows("samples")
        context.ctl("buffer 4096")
        self.assertEqual((context / "buffer").stat().st_size, 4096)
        self.assertEqual((len(before), context.rows("samples")), (5, before))
        new = self.map(context)
        target.ask("a", 20)
        wait_until(lambda: entry_count(new) == 7)
        context.ctl("reset", "buffer none")
        self.assertEqual(((context / "buffer").read_bytes(), context.text("samples")), (b"", ""))
        context.path.rmdir()
        self.assertEqual((entry_count(old), len(old[:]), len(new[:])), (5, 65536, 4096))

    def test_reset_takes_buffer_and_periods_apart(self):
        target, context = self.sampled()
        target.ask("a", 27)
        context.ctl("reset buffer")
        target.ask("a", 3 + 9)
        self.assertEqual(len(context.rows("samples")), 1)
        context.ctl("reset periods")
        target.ask("a", 9)
        self.assertEqual((len(context.rows("samples")), context.pmd(0)), (1, 2**64 - 1))
        context.ctl("reset")
        self.assertEqual((len(context.rows("samples")), context.pmd(0)), (0, 2**64 - 10))

    def test_a_reset_that_declines_a_part_does_not_take_both(self):
        target, context = self.sampled()
        target.ask("a", 27)
        for line in ["reset buffer=no", "reset periods=no", "reset buffer=0 periods=0"]:
            self.assert_refused(context, line, EINVAL, "nothing to reset")
        context.ctl("reset buffer=no periods")
        self.assertEqual(len(context.rows("samples")), 2)

    def test_the_mem_format_gives_addresses(self):
        target, context = self.sampled(1, "64k mem", "page-faults")
        target.ask("faults", 20)
        self.assertIn(" ip address latency ", context.text("samples"))
        addresses = [int(row[8], 16) for row in context.rows("samples")]
        self.assertEqual(addresses, [addresses[0] + i * mmap.PAGESIZE for i in range(20)])
        target.kill()
        samples = context.text("samples")
        self.assertEqual(context.text("drain"), samples)

    def test_pfmreport_reads_a_saved_buffer(self):
        if "pfmreport" not in TOOLS:
            self.skipTest("pfmreport is not built")
        target, context = self.sampled()
        target.ask("a", 120)
        shutil.copyfile(context / "buffer", self.scratch / "saved")
        for path in (self.scratch / "saved", context / "buffer"):
            report = self.run_program(TOOLS["pfmreport"], "--json", "--pid", target.pid, path)
            self.assertEqual(json.loads(report.stdout)["samples"], 12, report)
            self.assertIn("write_word", report.stdout)

    def test_drain_outlasts_many_buffers(self):
        target, context = self.sampled(7, 4096, "page-faults")
        reader = self.blocked_reader(context / "drain")
        times = set()
        for batch in range(20):
            target.ask("faults", 7 * 90)
            lines = [reader.stdout.readline().decode() for _ in range(90 + (batch == 0))]
            times.update(row[6] for row in table("".join(lines)))
        target.kill()
        self.assertEqual((reader.stdout.read(), reader.wait(PATIENCE)), (b"", 0))
        self.assertEqual(len(times), 20 * 90)
        self.assertEqual((context.fields()["overflows"], context.fields()["lost"]), ("0", "0"))

    def test_one_poller_drains_64_running_processes(self):
        targets = [self.subject() for _ in range(64)]
        poller = select.poll()
        texts = {}
        for target in targets:
            context = self.make("event 0 page-faults", "period 0 7", name=str(target.pid))
            context.ctl("buffer 64k", f"load {target.pid}", "start")
            texts[self.open(context / "drain", os.O_RDONLY | os.O_NONBLOCK)] = b""
        for number, (target, fd) in enumerate(zip(targets, texts)):
            poller.register(fd, select.POLLIN)
            target.tell("faults", 1000 + number)
        expected = [(1000 + number) // 7 for number in range(64)]
        while sum(text.count(b"\n") for text in texts.values()) < sum(expected) + 64:
            for fd, _ in poller.poll():
                texts[fd] += os.read(fd, 65536)
        for target, fd in zip(targets, texts):
            target.answer()
            target.kill()
            self.assertEqual(os.read(fd, 65536), b"")
        self.assertEqual([len(table(text.decode())) for text in texts.values()], expected)

    def test_two_readers_of_drain_share_the_samples(self):
        target, context = self.sampled(3, "1M", "page-faults")
        readers = [self.blocked_reader(context / "drain") for _ in range(2)]
        target.ask("faults", 2000)
        context.ctl("unload")
        rows = [row for r in readers for row in table(r.communicate(timeout=PATIENCE)[0].decode())]
        self.assertEqual((len(rows), len({row[6] for row in rows})), (666, 666))

    def test_a_reader_that_leaves_takes_only_what_it_read(self):
        target, context = self.sampled()
        target.ask("a", 50)
        target.kill()
        samples = context.rows("samples")
        script = '{ read -r heading; read -r line; } < drain; echo "$line"; cat drain'
        output = self.run_program("dash", "-c", script, cwd=context.path).stdout
        self.assertEqual(table(output), samples)
        self.assertEqual((len(samples), context.rows("samples")), (5, []))

    def test_drain_is_pollable_and_unmasks(self):
        target, context = self.sampled(size=1024)
        capacity = self.capacity(context)
        drain = self.open(context / "drain", os.O_RDONLY | os.O_NONBLOCK)
        poller = select.epoll()
        self.addCleanup(poller.close)
        poller.register(drain, select.EPOLLIN)
        for count in (1, capacity, 2):
            self.assertEqual(poller.poll(0), [])
            self.assert_fails(EAGAIN, os.read, drain, 4096)
            target.ask("a", 10 * count)
            self.assertEqual(poller.poll(PATIENCE), [(drain, select.EPOLLIN)])
            self.assertEqual(len(table(os.read(drain, 65536).decode())), count)

    def test_drain_marks_where_a_full_buffer_interrupted_it(self):
        target, context = self.sampled(size=1024)
        capacity = self.capacity(context)
        target.ask("a", 10 * capacity + 50)
        context.ctl("restart")
        target.ask("a", 10 * capacity + 50)
        drain = self.open(context / "drain")
        lines = os.read(drain, 65536).decode().splitlines()
        self.assertEqual((len(lines), lines[-1]), (capacity + 2, "# gap: overflows 2 lost 0"))
        target.ask("a", 30)
        lines = os.read(drain, 65536).decode().splitlines()
        self.assertEqual([line.split()[0] for line in lines], [str(target.pid)] * 3)

    def test_an_early_restart_is_no_overflow_and_no_gap(self):
        target, context = self.sampled()
        target.ask("a", 30)
        context.ctl("restart")
        target.ask("a", 20)
        target.kill()
        self.assertEqual(context.fields()["overflows"], "0")
        self.assertEqual(len(context.text("drain").splitlines()), 1 + 2)

    def test_drain_needs_a_buffer(self):
        context = self.make()
        self.assert_fails(EINVAL, context.text, "drain")
        self.assertIn("no buffer", context.fields("error")["reason"])

    def test_messages_as_text(self):
        target = self.subject()
        context = self.make(f"event 1 {WORD_A}", "period 1 10", f"load {target.pid}", "start")
        reader = self.blocked_reader(context / "messages")
        target.ask("a", 10)
        self.assertRegex(
            reader.stdout.readline().decode(),
            rf"^overflow pid={target.pid} tid={target.pid} cpu=\d+ set=0 ip=0x\w+ pmds=1\n$",
        )
        target.kill()
        self.assertEqual(reader.stdout.readline(), b"end\n")
        context.path.rmdir()
        self.assertEqual(reader.wait(PATIENCE), 0)

    def test_the_end_message_follows_any_number_of_unread_overflows(self):
        target, context = self.sampled(size=1024)
        capacity = self.capacity(context)
        drain = self.open(context / "drain")
        for _ in range(400):
            target.ask("a", 10 * capacity)
            self.assertEqual(len(table(os.read(drain, 65536).decode())), capacity)
        target.kill()
        self.assertEqual((os.read(drain, 65536), context.fields()["overflows"]), (b"", "400"))
        with open(context / "messages") as messages:
            self.assertIn("end\n", messages)

    def test_a_signal_ends_a_blocked_read_and_loses_nothing(self):
        target, context = self.sampled()
        for name in ("msg", "messages", "drain"):
            reader = self.blocked_reader(context / name)
            reader.terminate()
            self.assertEqual(reader.wait(PATIENCE), -signal.SIGTERM)
        target.ask("a", 10)
        target.kill()
        script = "read -r message < messages; echo $message"
        self.assertEqual(self.run_program("dash", "-c", script, cwd=context.path).stdout, "end\n")
        self.assertEqual(len(context.rows("drain")), 1)

    def test_a_held_target_goes_on_when_the_daemon_dies(self):
        target = self.subject()
        context = self.make("flags notify-block", f"event 0 {WORD_A}", "period 0 10")
        context.ctl(f"load {target.pid}", "start")
        target.tell("a", 10)
        wait_until(lambda: process_state(target.pid) == "t")
        self.daemon.kill()
        self.daemon.wait()
        self.assertEqual((target.answer(), target.ask("a", 100)), (0, 0))


tap.main()
