"""pfmreport on made-up buffers whose addresses lie in real processes."""

import csv
import io
import itertools
import json
import mmap
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import tap

PFMREPORT, PIE, FIXED, LIBRARY = (os.path.abspath(path) for path in sys.argv[1:])
KERNEL = 0xFFFF000000000000  # and no symbol's
L1, RAM, HIT, MISS = 1, 7, 1, 2
EVENT = 1 << 32
clock = itertools.count(1)

# Saved from the pfmfs of version 1.0.0, whose headers have no hdr_fills.
FILLED_IN_1_0 = bytes.fromhex(
    "0300000000000000f800000000000000010000000000000018010000000000004800000000000000"
    "00000100000000000000000000000000000000000000000000000000000000000000000000000000"
    "00000000000000000000000000000000000000000000000000000000000000000000000000000000"
    "00000000000000007a380000000000009cffffffffffffff03eb92493f7f00007662bfb832010000"
    "010000007a3800007a380000000000009cffffffffffffff03eb92493f7f00001323c3b832010000"
    "010000007a3800007a380000000000009cffffffffffffff03eb92493f7f000095b6c6b832010000"
    "010000007a380000"
)
RESTARTED_IN_1_0 = bytes.fromhex(
    "0100000000000000a800000000000000000000000000000018010000000000004800000000000000"
    "00000100000000000000000000000000010000000000000000000000000000000000000000000000"
    "00000000000000000000000000000000000000000000000000000000000000000000000000000000"
    "00000000000000007a380000000000009cffffffffffffff03eb92493f7f000002d42bb932010000"
    "010000007a380000"
)


def entry(ip, tgid=100, tid=None, pmd=0, event_set=0, values=0, mem=b""):
    period = 2**64 - 1000
    head = (tid or tgid, pmd, values, period, ip, next(clock), 0, event_set, tgid)
    return struct.pack("=IHHQQQHHI", *head) + mem + b"\xff" * 8 * values


def access(address, latency=0, level=0, flags=0):
    return struct.pack("=QQIBBH", address, 0, latency, 1, level, flags)


def image(entries, size=10000, lost=0, extra=0, count=None, end=None, version=0x10000):
    body = b"".join(entries)
    count = len(entries) if count is None else count
    end = 128 + len(body) if end is None else end
    return struct.pack("=5Q2I4Q48x", count, end, 0, size, 72, version, 0, lost, 0, 0, extra) + body


def record(kind, body, misc=0):
    return struct.pack("=IHH", kind, misc, 8 + len(body)) + body


def stream(*records):
    attributes = struct.pack("=24xQ96xQ", 0x10187, EVENT)
    name = struct.pack("=2Q8s", 2, EVENT, b"cycles")
    start = b"PERFILE2" + struct.pack("=Q", 16) + record(64, attributes) + record(78, name)
    return start + b"".join(records)


def mapping(pid, start, length, name):
    return record(10, struct.pack("=2I3Q24x2I16s", pid, pid, start, length, 0, 5, 2, name.encode()))


def sample(pid, ip):
    return record(9, struct.pack("=2Q2I3Q", EVENT, ip, pid, pid, next(clock), 0, 1000))


def run(data, *options, **how):
    how.setdefault("stdout", subprocess.PIPE)
    return subprocess.run(
        [PFMREPORT, *map(str, options)], input=data, stderr=subprocess.PIPE, timeout=60, **how
    )


class Report(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def start(self, program=PIE, library=LIBRARY, launcher=()):
        process = subprocess.Popen(
            [*launcher, program, library], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.stdin.close)
        with process.stdout:
            words = process.stdout.readline().decode().replace("(nil)", "0").split()
        self.at = {name: int(address, 16) for name, address in zip(words[::2], words[1::2])}
        self.process, self.pid = process, process.pid
        self.maps = self.folder / "maps"
        self.maps.write_bytes(Path(f"/proc/{self.pid}/maps").read_bytes())

    def samples(self, **counts):
        """Each symbol's samples alternate between its first two bytes."""
        places = [self.at[name] + i % 2 for name, count in counts.items() for i in range(count)]
        return image([entry(ip, self.pid) for ip in places])

    def output(self, data, *options):
        result = run(data, *options, "-")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.warnings = result.stderr.decode()
        return result.stdout.decode()

    def report(self, data, *options):
        return json.loads(self.output(data, "--json", *options))

    def rows(self, view, fields, data, *options):
        (section,) = [s for s in self.report(data, *options)["sections"] if s["view"] == view]
        return [tuple(row.get(field) for field in fields.split()) for row in section["rows"]]

    def refused(self, text, data, *options, status=1):
        result = run(data, *options)
        self.assertEqual((result.returncode, result.stdout), (status, b""))
        self.assertIn(text, result.stderr.decode())

    def check_functions(self, program, *options):
        data = self.samples(main=2, local_function=5, hidden=3)
        self.assertEqual(
            self.rows("function", "symbol object samples percent", data, *options),
            [
                ("local_function", program, 5, 50),
                ("hidden", LIBRARY, 3, 30),
                ("main", program, 2, 20),
            ],
        )
        self.assertEqual(self.warnings, "")

    def test_names_functions_of_a_running_pie_and_its_library(self):
        self.start()
        self.check_functions(PIE, "--pid", self.pid)

    def test_names_functions_of_a_program_at_a_fixed_address(self):
        self.start(FIXED)
        self.check_functions(FIXED, "--pid", self.pid)

    def test_saved_maps_serve_after_the_process_has_ended(self):
        self.start()
        self.process.stdin.close()
        self.process.wait()
        self.check_functions(PIE, "--maps", self.maps)

    def test_maps_may_come_from_an_editor(self):
        self.start()
        text = self.maps.read_bytes().replace(b"\n", b" \r\n\r\n  ")
        self.maps.write_bytes(b"\xef\xbb\xbf" + text.rstrip())
        self.check_functions(PIE, "--maps", self.maps)

    def test_addresses_have_symbol_and_offset(self):
        self.start()
        main = self.at["main"]
        self.assertEqual(
            self.rows(
                "address", "address symbol offset samples", self.samples(main=3), "--pid", self.pid
            ),
            [(hex(main), "main", 0, 2), (hex(main + 1), "main", 1, 1)],
        )

    def test_a_stripped_function_does_not_take_its_neighbours_name(self):
        stripped = str(self.folder / "stripped.so")
        subprocess.run(["strip", "-o", stripped, LIBRARY], check=True)
        self.start(library=stripped)
        data = self.samples(hidden=2, hidden_address=1)
        self.assertEqual(
            self.rows("function", "symbol object samples", data, "--pid", self.pid),
            [(None, stripped, 2), ("hidden_address", stripped, 1)],
        )

    def test_a_replaced_or_missing_file_gives_no_names_and_the_reason(self):
        copy = shutil.copy(LIBRARY, self.folder)
        self.start(library=copy)
        os.replace(shutil.copy(LIBRARY, self.folder / "new"), copy)
        rows = self.rows("function", "symbol", self.samples(hidden=1), "--maps", self.maps)
        self.assertEqual(rows, [(None,)])
        self.assertIn("is not the file that was mapped", self.warnings)
        os.remove(copy)
        self.assertEqual(
            self.rows("function", "symbol", self.samples(hidden=1), "--maps", self.maps), [(None,)]
        )
        self.assertIn("no symbols for", self.warnings)

    def test_other_processes_and_the_kernel_borrow_no_names(self):
        self.start()
        main = self.at["main"]
        places = [(main, 1)] * 4 + [(KERNEL, 1), (KERNEL + 4, self.pid), (KERNEL, self.pid)]
        places += [(main, self.pid)] * 2 + [(8, self.pid)]
        data = image([entry(ip, tgid) for ip, tgid in places])
        self.assertEqual(
            self.rows("function", "symbol object samples", data, "--pid", self.pid),
            [
                (None, "[another process]", 4),
                (None, "[kernel]", 3),
                ("main", PIE, 2),
                (None, "[not mapped]", 1),
            ],
        )
        self.refused("several processes", data, "--maps", self.maps, "-")

    def test_a_file_overwritten_in_place_gives_no_names(self):
        copy = Path(shutil.copy(LIBRARY, self.folder))
        self.start(library=copy)
        self.process.stdin.close()
        self.process.wait()
        while copy.stat().st_ctime_ns <= self.maps.stat().st_mtime_ns:
            copy.write_bytes(Path(LIBRARY).read_bytes().replace(b"\0hidden\0", b"\0others\0"))
        rows = self.rows("function", "symbol", self.samples(hidden=1), "--maps", self.maps)
        self.assertEqual(rows, [(None,)])
        self.assertIn("is not the file that was mapped", self.warnings)

    def test_a_live_process_leads_to_its_own_files(self):
        if subprocess.run(["unshare", "-rm", "true"], check=False).returncode != 0:
            self.skipTest("there are no mount namespaces here")
        decoy = self.folder / "decoy.so"
        decoy.write_bytes(Path(LIBRARY).read_bytes().replace(b"\0hidden\0", b"\0others\0"))
        # In the new namespace, root cannot enter the private folder of the build's owner.
        program, library = (shutil.copy(path, self.folder) for path in (PIE, LIBRARY))
        script = f'mount --bind {library} {decoy} && exec "$@"'
        self.start(program, decoy, launcher=["unshare", "-rm", "sh", "-c", script, "-"])
        rows = self.rows("function", "symbol", self.samples(hidden=1), "--pid", self.pid)
        self.assertEqual(rows, [("hidden",)])

    def test_a_file_that_is_also_mapped_as_data_keeps_its_names(self):
        self.start()
        lines = self.maps.read_text().splitlines(True)
        first = next(line for line in lines if LIBRARY in line)
        start = int(first.split("-")[0], 16)
        below = [line for line in lines if int(line.split("-")[0], 16) < start - 2**32]
        data = f"{start - 0x9000:x}-{start:x} r--p 00000000 {first.split(None, 3)[3]}"
        self.maps.write_text("".join(below + [data] + lines[lines.index(first) :]))
        self.check_functions(PIE, "--maps", self.maps)

    def test_the_vdso_and_the_kernel_have_names(self):
        self.start()
        if self.at["vdso"] == 0:
            self.skipTest("this process has no vDSO")
        for how in (("--pid", self.pid), ("--maps", self.maps)):
            ((symbol, file),) = self.rows("function", "symbol object", self.samples(vdso=1), *how)
            self.assertEqual((symbol[-12:], file), ("clock_getres", "[vdso]"))
        lines = Path("/proc/kallsyms").read_text().splitlines()
        line = next(line for line in lines if line.endswith(" vfs_read"))
        self.at["kernel"] = int(line.split()[0], 16)
        if self.at["kernel"] != 0:
            data = self.samples(kernel=1)
            rows = self.rows("function", "symbol", data, "--pid", self.pid)
            self.assertEqual(rows, [("vfs_read",)])
            self.assertEqual(self.rows("function", "symbol", data, "--maps", self.maps), [(None,)])
            self.assertIn("moves at each boot", self.warnings)

    def test_cxx_names_are_demangled(self):
        self.start()
        rows = self.rows("function", "symbol", self.samples(mangled=1), "--pid", self.pid)
        self.assertEqual(rows, [("solver::step(int)",)])

    def test_several_programs_each_get_their_own_maps(self):
        pids, both = [], []
        for name, program, symbol in (("a", PIE, "main"), ("b", FIXED, "hidden")):
            self.start(program)
            (self.folder / f"{name}.samples").write_bytes(self.samples(**{symbol: 2}))
            shutil.copy(self.maps, self.folder / f"{name}.maps")
            shutil.copy(self.maps, self.folder / f"copy-{self.pid}.maps")
            pids += ["--pid", self.pid]
            both += [entry(self.at[symbol], self.pid)] * 2
        result = run(b"", "--json", "--maps", *sorted(self.folder.glob("?.*")))
        sections = [s for s in json.loads(result.stdout)["sections"] if s["view"] == "function"]
        self.assertEqual(
            [(Path(s["file"]).name, s["rows"][0]["symbol"]) for s in sections],
            [("a.samples", "main"), ("b.samples", "hidden")],
        )
        for how in (pids, ["--maps", *self.folder.glob("copy-*")]):
            rows = self.rows("function", "symbol", image(both), *how)
            self.assertCountEqual(rows, [("main",), ("hidden",)])
            rows = self.rows("process", "pid", image(both), *how)
            self.assertCountEqual(rows, [(pids[1],), (pids[3],)])

    def test_a_stream_follows_mappings_forks_and_execs(self):
        data = stream(
            mapping(1, 0x1000, 0x9000, "[first]"),
            sample(1, 0x2000),
            record(7, struct.pack("=4IQ", 2, 1, 2, 1, 0)),
            mapping(1, 0x2000, 0x1000, "[second]"),
            *[sample(1, 0x2000)] * 4,
            sample(1, 0x3000),
            sample(2, 0x2000),
            record(3, struct.pack("=2I8s", 2, 2, b"new"), misc=1 << 13),
            *[sample(2, 0x2000)] * 2,
        )
        self.assertEqual(
            self.rows("function", "object samples", data),
            [("[second]", 4), ("[first]", 3), ("[not mapped]", 2)],
        )
        self.assertEqual(self.rows("function", "samples", data, "--pid", 2), [(2,), (1,)])
        lost = data + record(2, struct.pack("=2Q", 0, 1)) + sample(1, 0x2000) * 9
        self.assertEqual(self.rows("function", "object samples", lost)[0], ("[not mapped]", 11))

    def test_damaged_and_foreign_streams_are_refused(self):
        self.refused("truncated", stream(sample(1, 16))[:-8], "-")
        self.refused("of no event", stream(record(9, bytes(48))), "-")
        self.refused("too short", stream(record(10, bytes(8))), "-")
        self.refused("impossible size", stream(bytes(8)), "-")
        self.refused("use perf report", stream(record(64, bytes(136))), "-")
        self.refused("use perf report", b"PERFILE2" + struct.pack("=Q", 104), "-")

    def test_a_thread_id_stands_for_its_whole_process(self):
        self.start()
        data = image([entry(self.at["main"], 7, tid) for tid in (7, 8, 9)])
        rows = self.rows("function", "symbol samples", data, "--maps", self.maps, "--pid", 9)
        self.assertEqual(rows, [("main", 3)])

    def test_counters_and_sets_are_never_mixed(self):
        entries = [
            entry(16, values=2),
            entry(16, pmd=1),
            entry(16, event_set=3, values=1),
            entry(16, values=2),
        ]
        sections = self.report(image(entries))["sections"]
        self.assertEqual(
            [(s["set"], s["pmd"], s["samples"]) for s in sections],
            [(0, 0, 2), (0, 1, 1), (3, 0, 1)],
        )

    def test_mem_format_adds_data_addresses_and_levels(self):
        self.start()
        cell, stack = self.at["table"] + 40, self.at["stack"]
        accesses = [
            access(cell, 4, L1, HIT),
            access(cell, 7, L1, HIT),
            access(cell),
            access(0, 30, L1, MISS),
        ]
        accesses += [access(stack, 200, RAM, HIT)]
        data = image(
            [entry(self.at["main"], self.pid, values=1, mem=mem) for mem in accesses], extra=24
        )
        self.assertEqual(
            self.rows(
                "data", "address symbol offset object samples latency", data, "--pid", self.pid
            ),
            [(hex(cell), "table", 40, PIE, 3, 5.5), (hex(stack), None, None, "[stack]", 1, 200)],
        )
        self.assertEqual(
            self.rows("level", "level samples latency", data),
            [("l1", 2, 5.5), ("ram", 1, 200), ("l1 miss", 1, 30)],
        )

    def test_levels_are_spelled_as_pfmfs_spells_them(self):
        names = "l1 l2 l3 l4 fill-buffer other-cache ram persistent io uncached unknown".split()
        data = image([entry(0x10, mem=access(0, level=n + 1)) for n in range(len(names))], extra=24)
        self.assertCountEqual(self.rows("level", "level samples", data), [(n, 1) for n in names])

    def test_table_has_shares_bars_and_losses(self):
        data = image([entry(0x10)] * 6 + [entry(0x20)] * 3 + [entry(0x30)], lost=4)
        self.assertEqual(
            [line[:50] for line in self.output(data, "--top", " 2 ").splitlines()[:7]],
            [
                "10 samples, 4 lost",
                "If the event is a clock in user mode, the lost sam",
                "",
                "Addresses, of 10 samples on PMD 0 in set 0",
                "   60.0%         6  ############          0x10",
                "   30.0%         3  ######                0x20",
                "  and 1 more",
            ],
        )

    def test_csv_agrees_with_json(self):
        self.start()
        data = self.samples(main=3, hidden=1)
        rows = list(csv.DictReader(io.StringIO(self.output(data, "--csv", "--pid", self.pid))))
        self.assertEqual(
            [
                (r["symbol"], r["object"], int(r["samples"]), float(r["percent"]))
                for r in rows
                if r["view"] == "function"
            ],
            self.rows("function", "symbol object samples percent", data, "--pid", self.pid),
        )
        self.assertEqual([len(row) for row in rows], [15] * 5)

    def test_names_stay_text(self):
        odd = self.folder / 'a "b", c.so'
        odd.write_bytes(Path(LIBRARY).read_bytes().replace(b"\0hidden\0", b'\0=\x1b\n",\xff\0'))
        self.start(library=odd)
        data, pid = self.samples(hidden=1), ("--pid", self.pid)
        self.assertEqual(
            self.rows("function", "symbol object", data, *pid), [('=\x1b\n",\ufffd', str(odd))]
        )
        self.assertIn('=\\x1b\\x0a",\\xff  in a "b", c.so\n', self.output(data, *pid))
        row = next(csv.DictReader(io.StringIO(self.output(data, "--csv", *pid))))
        self.assertEqual((row["symbol"], row["object"]), ("'=\\x1b\\x0a\",\\xff", str(odd)))

    def test_an_empty_buffer_is_no_error(self):
        self.assertEqual(self.report(image([])), {"samples": 0, "lost": 0, "sections": []})

    def test_copies_may_follow_each_other_whole_or_cut_to_their_entries(self):
        stale = entry(0xBAD) * 2000
        whole_pages = -(-10000 // mmap.PAGESIZE) * mmap.PAGESIZE
        sizes = (168, 10000, whole_pages, 168, whole_pages)
        data = b"".join((image([entry(0x10)], lost=2) + stale)[:size] for size in sizes)
        self.assertEqual(self.rows("address", "address samples", data), [("0x10", 5)])
        self.assertEqual(self.report(data)["lost"], 2)

    def test_a_buffer_copied_twice_without_a_reset_counts_once(self):
        entries = [entry(0x10) for _ in range(5)]
        self.assertEqual(self.report(image(entries[:3]) + image(entries))["samples"], 5)

    def test_fills_are_told_from_early_restarts_in_old_and_new_buffers(self):
        def new(overflows, fills):
            data = bytearray(image([entry(0x10)]))
            struct.pack_into("=Q", data, 16, overflows)
            struct.pack_into("=2Q", data, 80, fills, 1)
            return data

        cases = [(FILLED_IN_1_0, 3, 1), (RESTARTED_IN_1_0, 1, 0)]
        cases += [(new(5, 0), 1, 0), (new(5, 2), 1, 2)]
        for data, samples, fills in cases:
            report = self.report(data)
            self.assertEqual((report["samples"], report.get("fills", 0)), (samples, fills))
            self.assertEqual("was full" in self.output(data).splitlines()[1], fills > 0)

    def test_files_add_up_but_their_events_stay_apart(self):
        (self.folder / "first").write_bytes(image([entry(0x10)], lost=1))
        report = self.report(image([entry(0x10), entry(0x20)], lost=2), self.folder / "first")
        self.assertEqual((report["samples"], report["lost"]), (3, 3))
        self.assertEqual([section["samples"] for section in report["sections"]], [1, 2])

    def test_a_file_cut_anywhere_is_refused(self):
        first = image([entry(0x10, values=1)])
        data = first + image([entry(0x20)])
        for size in set(range(0, len(data), 8)) - {len(first)} | {len(data) - 1}:
            self.refused("truncated" if size >= 128 else "shorter than", data[:size], "-")

    def test_foreign_files_are_refused(self):
        for path in (PIE, __file__, "/dev/zero"):
            self.refused("is not a saved sampling buffer", b"", path)
        self.refused("Is a directory", b"", self.folder)
        self.refused("no\\x1bfile: No such file", b"", "no\x1bfile")

    def test_damaged_buffers_are_refused(self):
        one = [entry(0x10)]
        self.refused("version 1.0", image(one, version=0x20000), "-")
        self.refused("impossible", image(one, end=64), "-")
        self.refused("impossible", image(one, end=10001), "-")
        self.refused("impossible", image(one, size=2**62, end=2**61), "-")
        self.refused("neither", image(one, extra=8), "-")
        self.refused("promises 2 entries", image(one, count=2), "-")
        self.refused("promises 1 entries", image([entry(0x10, values=9)[:48]]), "-")

    def test_bad_maps_are_refused(self):
        self.start()
        data = self.samples(main=1)
        for path in (PIE, __file__, "/dev/zero"):
            self.refused("line 1: not in the form", data, "--maps", path, "-")
        self.refused("lists no mappings", data, "--maps", "/dev/null", "-")
        self.maps.write_bytes(self.maps.read_bytes() * 2)
        self.refused("one copy", data, "--maps", self.maps, "-")

    def test_the_wrong_process_is_refused(self):
        self.start()
        self.refused("none of the samples", image([entry(0x10, tgid=1)]), "--pid", self.pid, "-")
        self.refused("there is no process", image([]), "--pid", 2**31 - 1, "-")

    def test_bad_options_are_refused(self):
        self.refused("Usage", b"", status=2)
        self.refused("Usage", b"", "--bars", "-", status=2)
        for option, value in (("--pid", "0"), ("--pid", "12x"), ("--top", "-1"), ("--top", "")):
            self.refused(f"not '{value}'", b"", option, value, "-", status=2)

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "wb") as full:
            result = run(image([]), "-", stdout=full)
        self.assertEqual(result.returncode, 1)
        self.assertIn(b"No space left", result.stderr)


tap.main()
