"""follow, and perf.data as perf and pfmreport read it."""

import collections
import contextlib
import json
import mmap
import os
import re
import shutil
import struct
import subprocess
import sys
from errno import EINVAL
from pathlib import Path

import tap
from harness import PATIENCE, TOOLS, WORD_A, WORD_B, Context, Mounted, wait_until

SOURCES = Path(__file__).with_name("profiled")
ARENA, PAGES, MEMBERS = 0x60000000, 500, 9
SAMPLE = 9
FOLLOWED = ["sh", "-c", 'printf "follow self\\nstart\\n" > "$0" && exec "$@"']


def records(data):
    """(type, time, bytes) of each of the kernel's records."""
    assert data[:16] == b"PERFILE2" + struct.pack("=Q", 16)
    at = 16
    while at < len(data):
        kind, size = struct.unpack_from("=I2xH", data, at)
        if kind < 64:
            (time,) = struct.unpack_from("=Q", data, at + (32 if kind == SAMPLE else size - 24))
            yield kind, time, data[at : at + size]
        at += size


class Profiles(Mounted):
    def need(self, *programs):
        for program in programs:
            if program not in TOOLS and shutil.which(program) is None:
                self.skipTest(f"{program} is not installed")

    def output(self, *command):
        self.env["HOME"] = str(self.scratch)
        result = self.run_program(*command, cwd=self.scratch)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.warnings = result.stderr
        return result.stdout

    def save(self, context, name="saved"):
        with open(self.scratch / name, "wb") as file:
            return self.spawn("cat", context / "perf.data", stdout=file)

    def record(self, context, *command, launcher=()):
        reader = self.save(context)
        self.output(*launcher, *FOLLOWED, context / "ctl", *command)
        self.assertEqual(reader.wait(PATIENCE), 0)
        times = [time for _, time, _ in records((self.scratch / "saved").read_bytes())]
        self.assertEqual(times, sorted(times))

    def report(self, *arguments):
        self.need("pfmreport")
        return json.loads(self.output(TOOLS["pfmreport"], "--json", *arguments or ["saved"]))

    def shares(self, view="function", field="symbol"):
        (section,) = [s for s in self.report()["sections"] if s["view"] == view]
        shares = collections.Counter()
        for row in section["rows"]:
            name = os.path.basename(row.get(field, ""))
            shares[name] += 100 * row["samples"] / section["samples"]
        return shares

    def perf_shares(self, name, key):
        lines = self.output("perf", "report", "-i", name, "--stdio", "-q", "--sort", key)
        # Some builds of perf give a C++ function its return type and parameters.
        rows = re.findall(r"([\d.]+)% +(?:\[.\] )?(?:void )?(.*?)(?:\(\))?[ -]*$", lines, re.M)
        return collections.Counter({symbol: float(share) for share, symbol in rows})

    def script(self, fields, name="saved"):
        self.need("perf")
        lines = self.output("perf", "script", "-i", name, "-F", fields).splitlines()
        return [line.split() for line in lines]

    def build(self, source, name, *options):
        self.need("c++" if source.endswith(".cc") else "cc")
        compiler = "c++" if source.endswith(".cc") else "cc"
        self.output(compiler, "-g", f"-DNAME={name}", SOURCES / source, "-o", name, *options)
        return self.scratch / name

    def plugin(self, name, *options):
        return self.build("plugin.c", name, "-shared", "-fPIC", *options)

    def swapper(self, name, *options):
        return self.build("swapper.c", name, "-no-pie", "-ldl", *options)

    def clock(self, modes=""):
        return self.make(f"event 0 task-clock{modes}", "period 0 0.1ms", "buffer 16M")

    def beside_perf_record(self, key, *command):
        """Both sample the same run. Returns perf record's shares, and perf report's of ours."""
        self.need("perf")
        options = "-q -e task-clock:u -c 100000 -o theirs --no-buildid --no-bpf-event"
        self.record(self.clock(), *command, launcher=["perf", "record", *options.split()])
        return self.perf_shares("theirs", key), self.perf_shares("saved", key)

    def assert_agree(self, theirs, ours, names):
        for name in names:
            self.assertGreater(theirs[name], 2, theirs)
            self.assertAlmostEqual(ours[name], theirs[name], delta=3, msg=(name, ours, theirs))

    def test_a_tree_of_threads_and_processes_is_counted_exactly(self):
        context = self.make("event 0 page-faults", "period 0 1", "event 1 page-faults")
        context.ctl(f"event 2 mem:{ARENA - 4096:#x}:w", "buffer 4M mem")
        self.record(context, TOOLS["family"])
        data = (self.scratch / "saved").read_bytes()
        samples = [record for kind, _, record in records(data) if kind == SAMPLE]
        samples = [struct.unpack_from("=II8xQ", record, 24) for record in samples]
        arena = range(ARENA, ARENA + 3 * PAGES * mmap.PAGESIZE)
        members = collections.Counter(sample[:2] for sample in samples if sample[2] in arena)
        self.assertEqual(list(members.values()), [PAGES] * MEMBERS)
        self.assertEqual(len({pid for pid, _ in members}), 3)
        totals = [int(row[2]) for row in context.rows("counts")]
        self.assertEqual(totals, [len(samples), len(samples), PAGES * MEMBERS])
        status = context.fields()
        self.assertEqual((status["follows"], status["exited"], status["lost"]), ("yes", "yes", "0"))

    def test_status_says_when_a_loaded_thread_has_siblings(self):
        script = "import threading; threading.Thread(target=input).start(); print(flush=True)"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        target = self.spawn(sys.executable, "-c", script, **pipes)
        target.stdout.readline()
        context = self.make("event 0 page-faults", f"load {target.pid}")
        self.assertEqual([context.fields()[key] for key in ("follows", "siblings")], ["no", "1"])
        self.assertIn("import threading", context.fields()["command"])
        context.ctl("unload", f"follow {target.pid}")
        self.assertEqual([context.fields()[key] for key in ("follows", "siblings")], ["yes", "0"])
        context.ctl("unload")
        self.assert_refused(context, "follow cpu 0", EINVAL)

    def test_a_threaded_cxx_program_agrees_with_perf_record(self):
        program = self.build("threads.cc", "threads", "-pthread")
        theirs, ours = self.beside_perf_record("symbol", program)
        names = [f"solver::relax<{units}>" for units in (250, 150, 100)]
        self.assert_agree(theirs, ours, names)
        self.assert_agree(theirs, {name: self.shares()[f"void {name}()"] for name in names}, names)

    def test_a_swapped_library_and_an_exec_agree_with_perf_record(self):
        command = self.swapper("before"), self.swapper("later_")
        command += self.plugin("one"), self.plugin("two")
        theirs, ours = self.beside_perf_record("symbol", *command)
        for shares in (ours, self.shares()):
            self.assert_agree(theirs, shares, ["before", "later_", "one", "two"])

    def test_make_agrees_with_perf_record(self):
        self.need("make", "c++")
        rule = f"all: a b\na b:\n\tc++ -O2 -pthread {SOURCES / 'threads.cc'} -o $@\n"
        (self.scratch / "Makefile").write_text(rule)
        self.env["CCACHE_DISABLE"] = "1"
        theirs, ours = self.beside_perf_record("dso", "make", "-j2")
        names = [name for name, share in theirs.items() if share > 2]
        self.assertIn("cc1plus", names)
        self.assert_agree(theirs, ours, names)
        self.assert_agree(theirs, self.shares(field="object"), names)
        commands = self.perf_shares("theirs", "comm")
        self.assert_agree(commands, self.shares("process", "command"), ["cc1plus"])

    def test_a_rebuilt_file_gives_no_names_and_the_reason(self):
        for number, option in enumerate(["-Wl,--build-id", "-Wl,--build-id=none"]):
            library = self.plugin("one", option)
            context = self.make("event 0 task-clock", "period 0 1ms", "buffer 1M", name=str(number))
            self.record(context, self.swapper("before"), "/bin/true", library)
            self.assertGreater(self.shares()["one"], 30)
            library.write_bytes(self.plugin("two", option).read_bytes())
            self.assertEqual((self.shares()["one"], self.shares()["two"]), (0, 0))
            self.assertIn(f"no symbols for {library}: it is not the file", self.warnings)

    def test_a_namesake_outside_a_container_lends_no_names(self):
        if self.run_program("unshare", "-rm", "true").returncode != 0:
            self.skipTest("there are no mount namespaces here")
        script = f"mount --bind {self.plugin('one')} {self.plugin('two')} && exec \"$@\""
        command = self.swapper("before"), "/bin/true", self.scratch / "two"
        self.record(self.clock(), "unshare", "-rm", "sh", "-c", script, "-", *command)
        self.assertEqual(self.shares()["two"], 0)
        self.assertIn("two: it is not the file", self.warnings)

    def test_a_clock_in_user_mode_is_explained_and_its_remedy_works(self):
        command = "dd if=/dev/zero of=/dev/null bs=1M count=3000".split()
        self.record(self.clock(), *command)
        self.assertIn("use the event task-clock:uk", self.report()["notes"][0])
        if os.geteuid() == 0:
            (self.mount / "ctx/test").rmdir()
            self.record(self.clock(":uk"), *command)
            hottest = self.report()["sections"][0]["rows"][0]
            self.assertEqual(hottest["object"], "[kernel]")
            self.assertIn(f" {hottest['symbol']}\n", Path("/proc/kallsyms").read_text())
            self.need("perf")
            shares = self.perf_shares("saved", "symbol")
            self.assertEqual(max(shares, key=shares.get), hottest["symbol"])

    def sampled(self, *lines):
        target = self.subject()
        return target, self.make(*lines, f"load {target.pid}", "start")

    def finish(self, target, context):
        target.kill()
        shutil.copyfile(context / "perf.data", self.scratch / "saved")

    def test_each_sample_keeps_its_event_and_period(self):
        target, context = self.sampled(f"event 0 {WORD_A}", "period 0 10", "buffer 64K")
        context.ctl("event 1 page-faults", "period 1 7")
        target.ask("a", 30)
        target.ask("faults", 14)
        context.ctl(f"event 0 {WORD_B}", "period 0 5")
        target.ask("b", 20)
        self.finish(target, context)
        sections = [s for s in self.report()["sections"] if s["view"] == "function"]
        self.assertEqual(
            [(s["event"], s["pmd"], s["samples"]) for s in sections],
            [(f"{WORD_A}:u", 0, 3), (f"{WORD_B}:u", 0, 4), ("page-faults:u", 1, 2)],
        )
        self.assertEqual(sections[0]["rows"][0]["symbol"], "write_word")
        self.assertEqual(
            self.script("event,period"),
            [["10", f"{WORD_A}:u:"]] * 3
            + [["7", "page-faults:u:"]] * 2
            + [["5", f"{WORD_B}:u:"]] * 4,
        )

    def test_memory_samples_keep_their_addresses(self):
        target, context = self.sampled("event 0 page-faults", "period 0 1", "buffer 64K mem")
        target.ask("faults", 20)
        addresses = [row[8] for row in context.rows("samples")]
        self.finish(target, context)
        (section,) = [s for s in self.report()["sections"] if s["view"] == "data"]
        self.assertEqual([row["address"] for row in section["rows"]], addresses)
        self.assertEqual([f"0x{row[0]}" for row in self.script("addr,weight,data_src")], addresses)

    def test_a_full_buffer_is_told_to_both_tools(self):
        target, context = self.sampled(f"event 0 {WORD_A}", "period 0 10", "buffer 1K")
        target.ask("a", 1000)
        self.finish(target, context)
        self.assertEqual(self.report()["fills"], 1)
        self.assertIn("was full", self.output(TOOLS["pfmreport"], "saved").splitlines()[1])
        self.need("perf")
        self.output("perf", "report", "-i", "saved", "--stdio")
        self.assertIn("lost 1 chunks", self.warnings)

    def test_a_full_buffer_is_no_gap_in_a_followed_program(self):
        context = self.make("event 0 page-faults", "period 0 1", "buffer 1K")
        subprocess.run([*FOLLOWED, context / "ctl", "true"], check=True)
        _, row = Path(context / "counts").read_text().splitlines()
        _, _, value, enabled, running, scaled, _ = row.split()
        self.assertEqual((scaled, running), (value, enabled))
        lines = Path(context / "drain").read_text().splitlines()
        self.assertEqual([line for line in lines if line.startswith("# gap")], [])
        self.assertEqual(len([line for line in lines if line[0] != "#"]), int(value))
        self.assertGreater(int(value), 1024 // 48)

    def test_a_later_reader_gets_the_mappings_again_and_the_other_samples(self):
        target, context = self.sampled(f"event 0 {WORD_A}", "period 0 1", "buffer 1M")
        target.ask("a", 5000)
        target.kill()
        self.output("dd", f"if={context.path}/perf.data", "of=first", "bs=20000", "count=5")
        shutil.copyfile(context / "perf.data", self.scratch / "saved")
        self.assertEqual(self.shares(), {"write_word": 100})
        self.assertLess(self.report()["samples"], 5000)
        self.assertEqual(self.report("first", "saved")["sections"][0]["rows"][0]["samples"], 5000)

    def test_the_mappings_of_exited_processes_are_not_kept_for_ever(self):
        context = self.make(f"event 0 {WORD_A}", "period 0 1", "buffer 1M")
        reader = self.save(context, "first")
        mapper = "import mmap\nfor _ in range(1000): mmap.mmap(-1, 4096, prot=5).close()"
        script = 'for n in $(seq 15); do "$0" -ISc "$1"; done; exec "$2"'
        command = "sh", "-c", script, sys.executable, mapper, TOOLS["subject"]
        target = self.subject(*FOLLOWED, context / "ctl", *command)
        wait_until(lambda: b"pfmfs-subject" in (self.scratch / "first").read_bytes())
        reader.terminate()
        reader.wait()
        target.ask("a", 7)
        self.finish(target, context)
        self.assertEqual(self.shares(), {"write_word": 100})
        sizes = [(self.scratch / name).stat().st_size for name in ("first", "saved")]
        self.assertLess(sizes[1], sizes[0] - 2**19)

    def test_a_library_that_is_replaced_between_two_looks_lends_no_names(self):
        context = self.make("event 0 task-clock", "period 0 1ms")
        script = "import ctypes, _ctypes, sys\nfor path in sys.stdin:\n"
        script += " l = ctypes.CDLL(path.strip())\n"
        script += " l.run(30); print(flush=True); input(); _ctypes.dlclose(l._handle)"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        target = self.spawn(sys.executable, "-c", script, **pipes)
        context.ctl(f"load {target.pid}", "buffer 1M", "start")
        fd = self.open(context / "perf.data", os.O_RDONLY | os.O_NONBLOCK)
        data = b""
        for line in (f"{self.plugin('one')}\n", f"\n{self.plugin('two')}\n"):
            target.stdin.write(line.encode())
            target.stdout.readline()
            with contextlib.suppress(BlockingIOError):
                while True:
                    data += os.read(fd, 65536)
        context.ctl("unload")
        (self.scratch / "saved").write_bytes(data + b"".join(iter(lambda: os.read(fd, 65536), b"")))
        objects = self.shares(field="object")
        self.assertEqual((objects["two"], self.shares()["one"]), (0, objects["one"]))
        self.assertGreater(min(objects["one"], objects["[replaced meanwhile]"]), 0, objects)

    def test_a_reset_drops_the_samples_and_keeps_the_names(self):
        target, context = self.sampled(f"event 0 {WORD_A}", "period 0 1", "buffer 1M")
        target.ask("a", 5000)
        fd = self.open(context / "perf.data")
        for _ in range(5):
            os.read(fd, 20000)
        context.ctl("reset buffer")
        target.ask("a", 7)
        self.finish(target, context)
        self.assertEqual((self.report()["samples"], self.shares()), (7, {"write_word": 100}))

    def test_a_watched_program_loses_no_sample_and_keeps_its_names(self):
        program = self.subject()
        self.assertEqual((program.ask("create"), program.ask("sample", 10)), (0, 0))
        reader = self.save(Context(self.mount / "ctx" / f"{program.pid}.0"))
        for _ in range(20):
            program.ask("a", 900)
            wait_until(lambda: program.ask("entries") == 0)
        wait_until(lambda: b"pfmfs-subject" in (self.scratch / "saved").read_bytes())
        program.ask("a", 50)
        program.ask("entries")
        program.kill()
        self.assertEqual(reader.wait(PATIENCE), 0)
        self.assertEqual((self.report()["samples"], self.shares()), (1805, {"write_word": 100}))
        self.assertEqual({row[-1] for row in self.script("ip,sym")}, {"write_word"})

    def test_mappings_that_were_never_seen_are_explained(self):
        target, context = self.sampled(f"event 0 {WORD_A}", "period 0 10")
        context.ctl("buffer 1M")
        target.ask("a", 30)
        self.finish(target, context)
        self.assertEqual(self.shares(field="object"), {"[not mapped]": 100})
        self.assertIn("3 samples lie in no known mapping", self.report()["notes"][0])

    def test_it_needs_a_buffer(self):
        context = self.make()
        self.assert_fails(EINVAL, context.text, "perf.data")
        self.assertIn("no buffer", context.fields("error")["reason"])


tap.main()
