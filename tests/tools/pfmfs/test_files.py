"""The files as tools copy, rewind and wait on them."""

import mmap
import os
import shutil
import struct
from errno import EINVAL
from pathlib import Path

import tap
from harness import PATIENCE, WORD_A, WORD_B, Context, Mounted, entry_count, table, wait_until


class Files(Mounted):
    def sampled(self, period=1):
        target = self.subject()
        context = self.make(f"event 0 {WORD_A}", f"period 0 {period}", "buffer 1M")
        context.ctl(f"load {target.pid}", "start")
        return target, context

    def scratch_file(self):
        return self.open(self.scratch, os.O_TMPFILE | os.O_RDWR)

    def test_a_splice_is_refused_and_never_gives_a_short_copy(self):
        target, context = self.sampled()
        pipe = os.pipe()
        for end in pipe:
            self.addCleanup(os.close, end)
        for _ in range(2):
            target.ask("a", 3000)
            for name in "status pmds error samples buffer messages ../../events".split():
                fd = self.open(context / name)
                self.assert_fails(EINVAL, os.sendfile, self.scratch_file(), fd, None, 4096)
                self.assert_fails(EINVAL, os.splice, fd, pipe[1], 4096)
        for name in ("samples", "buffer", "drain"):
            fd = self.open(context / name)
            self.assertGreater(len(os.read(fd, 20000)), 19000)
            self.assert_fails(EINVAL, os.splice, fd, pipe[1], 4096)
        self.assertEqual(context.text("error"), "")

    def test_tools_copy_what_read_gives(self):
        target, context = self.sampled()
        copy = self.scratch / "copy"
        for count in (3, 3000):
            target.ask("a", count)
            for name in ("pmds", "samples", "buffer"):
                whole = (context / name).read_bytes()
                shutil.copyfile(context / name, copy)
                self.assertEqual(copy.read_bytes(), whole)
                copy.unlink()
                for _ in range(2):
                    self.run_program("cp", context / name, copy, check=True)
                    self.assertEqual(copy.read_bytes(), whole)
                    self.assertTrue(copy.stat().st_mode & 0o200)
            text = context.text("samples")
            last = self.run_program("tail", "-n1", context / "samples").stdout
            size = self.run_program("wc", "-c", context / "samples").stdout.split()[0]
            self.assertEqual((last, int(size)), (text.splitlines(True)[-1], len(text)))
        target.kill()
        shutil.copyfile(context / "drain", copy)
        self.assertEqual(copy.read_text(), text)

    def test_a_new_mapping_shows_nothing_of_an_earlier_one(self):
        target, context = self.sampled()
        for total in (5, 10):
            target.ask("a", 5)
            self.assertEqual(context.fields()["samples"], str(total))
            with open(context / "buffer", "rb") as file:
                with mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ) as mapping:
                    self.assertEqual(entry_count(mapping), total)

    def test_a_rewind_gives_fresh_text(self):
        target = self.subject()
        context = self.make(f"event 0 {WORD_A}", f"load {target.pid}", "start")
        fd = self.open(context / "pmds")
        self.assertIn(b"\n0 0 0 ", os.read(fd, 4096))
        target.ask("a", 100)
        os.lseek(fd, 0, os.SEEK_SET)
        self.assertIn(b"\n0 0 100 ", os.read(fd, 4096))
        target.ask("a", 50)
        self.assertIn(b"\n0 0 150 ", os.pread(fd, 4096, 0))

    def test_counts_gives_the_total_of_a_sampling_counter(self):
        target, context = self.sampled(10)
        context.ctl(f"event 1 {WORD_B}", "pmd 1 1000")
        target.ask("a", 1234)
        target.ask("b", 7)
        rows = [(row[2], row[5]) for row in context.rows("counts")]
        self.assertEqual(rows, [("1234", "1234"), ("1007", "7")])

    def watched(self):
        program = self.subject()
        self.assertEqual((program.ask("create"), program.ask("sample", 10)), (0, 0))
        return program, Context(self.mount / "ctx" / f"{program.pid}.0")

    def test_a_watched_program_shows_its_command_and_its_last_values(self):
        program, context = self.watched()
        status, pmds, counts = (self.open(context / name) for name in ("status", "pmds", "counts"))
        self.assertEqual(context.fields()["command"], program.process.args[0])
        self.assertIn(b"\n0 1 0 ", os.read(pmds, 4096))
        program.ask("a", 125)
        program.ask("b", 42)
        program.ask("close")
        wait_until(lambda: self.names() == [])
        self.assertIn(b"\n0 1 42 ", os.pread(pmds, 4096, 0))
        self.assertIn(b"\n0 0 125 ", os.read(counts, 4096))
        self.assertIn(b"\nsamples 12\n", os.read(status, 4096))

    def test_a_killed_programs_values_are_marked_as_last_read(self):
        program, context = self.watched()
        program.ask("b", 42)
        pmds = self.open(context / "pmds")
        before = os.read(pmds, 4096)
        program.kill()
        wait_until(lambda: self.names() == [])
        for _ in range(2):
            self.assertEqual(
                os.pread(pmds, 4096, 0),
                before + b"# the context has ended; this is the text as last read\n",
            )

    def test_drain_gives_what_a_watched_program_left_behind(self):
        program, context = self.watched()
        drain = self.open(context / "drain")
        program.ask("a", 125)
        self.assertEqual(program.ask("entries"), 12)
        program.kill()
        self.assertEqual((len(table(os.read(drain, 65536).decode())), os.read(drain, 1)), (12, b""))

    def test_a_sample_wakes_one_of_many_waiting_readers(self):
        target, context = self.sampled()
        readers = [self.blocked_reader(context / "drain") for _ in range(50)]

        def wakeups():
            counts = []
            for thread in Path(f"/proc/{self.daemon.pid}/task").iterdir():
                lines = (thread / "status").read_text().splitlines()
                counts += [int(line.split()[1]) for line in lines if line.startswith("voluntary")]
            return counts

        for _ in range(100):
            target.ask("a", 1)
            wait_until(lambda: struct.unpack("=Q", (context / "buffer").read_bytes()[:8]) == (0,))
        # Each reader has a thread. Waking all of them each time would give each 100 wake-ups.
        counts = sorted(wakeups())
        self.assertLess(counts[len(counts) // 2], 70, counts)
        target.kill()
        rows = [row for r in readers for row in table(r.communicate(timeout=PATIENCE)[0].decode())]
        self.assertEqual(len({row[6] for row in rows}), 100)


tap.main()
