"""Runs the examples. Their sample counts are exact, except where a sanitizer adds page faults."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import tap

EXAMPLES, FAULTING, PFMREPORT = (os.path.abspath(path) for path in sys.argv[1:])
SANITIZED = os.environ["TEST_SANITIZERS"] != "none"
RELAXED = {"PFMCOMPAT_MODE": "relaxed"}
ROUND = re.compile(r"^ +(\d+)  \S+ +(\d+) +(\d+) / *(\d+) +(\d+) / *(\d+)", re.MULTILINE)


def run(name, *arguments, env=None):
    return subprocess.run(
        [f"{EXAMPLES}/{name}", *arguments],
        env={**os.environ, "PFMCOMPAT_MODE": "default", **(env or {})},
        capture_output=True,
        text=True,
        timeout=60,
    )


class Examples(unittest.TestCase):
    def output(self, *command, env=None):
        result = run(*command, env=env)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def numbers(self, pattern, *command):
        found = re.findall(pattern, self.output(*command))
        return [tuple(map(int, row)) if isinstance(row, tuple) else int(row) for row in found]

    def assert_samples(self, actual, due, extra=0):
        self.assertIn(actual, range(due, due + (due // 5 if SANITIZED else extra + 1)))

    def test_count_counts_the_cycle_event(self):
        (count,) = self.numbers(r"^(\d+) \S+\n$", "count")
        self.assertGreater(count, 1_000_000)

    def test_count_refuses_an_unknown_event(self):
        result = run("count", "no-such-event")
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("no-such-event", result.stderr)

    def test_monitor_empties_each_buffer_in_each_round(self):
        busy = "sh -c 'while :; do :; done'"
        output = self.output("monitor", "-r3", "-i100", busy, busy, env=RELAXED)
        rounds = [tuple(map(int, row)) for row in ROUND.findall(output)]
        self.assertEqual([row[0] for row in rounds], [1, 1, 2, 2, 3, 3])
        self.assertGreater(sum(row[1] for row in rounds), 0)
        for _, samples, *header in rounds:
            self.assertEqual(header, [samples, 128 + 40 * samples, 0, 128])

    def test_monitor_meets_ebusy_in_default_mode(self):
        result = run("monitor", "-i1", "sleep 60", env={"LC_ALL": "C"})
        self.assertEqual(result.returncode, 1)
        self.assertIn("pfm_restart: Device or resource busy", result.stderr)

    def test_monitor_reads_a_program_that_has_ended_once(self):
        output = self.output("monitor", "-epage-faults", "-p1", "-r50", "-i10", "true", env=RELAXED)
        rounds = ROUND.findall(output)
        self.assertLess(len(rounds), 50)
        self.assertGreater(sum(int(row[1]) for row in rounds), 10)

    def test_pfmreport_finds_the_exact_shares_in_what_the_monitor_saved(self):
        for rounds in (5, 50, 500):  # more only if a busy machine left the program no time
            with tempfile.TemporaryDirectory() as folder:
                options = ["-epage-faults", "-p10", f"-r{rounds}", "-i40", "-o", folder]
                if "done" not in self.output(
                    "monitor", *options, shlex.quote(FAULTING), env=RELAXED
                ):
                    continue
                maps, samples = sorted(Path(folder).iterdir())
                report = subprocess.check_output([PFMREPORT, "--json", "--maps", maps, samples])
            hottest = json.loads(report)["sections"][0]["rows"][:2]
            self.assertEqual(
                [(row["symbol"], row["samples"]) for row in hottest],
                [("three_quarters", 600), ("one_quarter", 200)],
            )
            return
        self.fail("the program never finished")

    def test_drain_takes_every_sample(self):
        ((samples, lost),) = self.numbers(r"(\d+) samples, .* (\d+) lost", "drain")
        self.assert_samples(samples, 500)
        self.assertEqual(lost, 0)

    def test_set_buffer_carries_samples_over(self):
        first, second = self.numbers(r"(\d+) samples in (\d+) bytes", "set_buffer")
        self.assert_samples(first[0], 50)
        self.assert_samples(second[0], 200)
        self.assertEqual((first[1], second[1]), (4096, 65536))

    def test_handler_gives_each_thread_its_own_samples(self):
        threads = sorted(self.numbers(r"(\d+) pages: (\d+) samples", "handler"))
        self.assertEqual([pages for pages, _ in threads], [2000, 4000, 6000, 8000])
        for pages, samples in threads:
            # The first use of a thread's stack and of the code may add up to one more period.
            self.assert_samples(samples, pages // 10, extra=1)

    def test_self_read_sees_time_pass(self):
        (nanoseconds,) = self.numbers(
            r"^(\d+)\.\d task-clock for each read", "self_read", "task-clock"
        )
        self.assertGreater(nanoseconds, 0)

    def test_multiplex_shares_the_faults_between_its_sets(self):
        rows = self.numbers(r"(?m)^ +(\d) +(\d+) +(\d+) .* (?:page|minor)-faults$", "multiplex")
        self.assertEqual([row[0] for row in rows], [0, 1])
        for _, counted, estimate in rows:
            self.assertTrue(0 < counted < estimate)

    def test_mem_gives_rising_addresses_that_the_loop_touched(self):
        indices = self.numbers(r"table\[(\d+)\]", "mem")
        self.assertTrue(indices)
        self.assertEqual(indices, sorted(set(indices)))
        self.assertEqual({index % 1000 for index in indices}, {0})


tap.main()
