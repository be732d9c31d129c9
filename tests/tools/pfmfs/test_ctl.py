"""The commands, and input as people and programs write it."""

import os
import subprocess
import threading
from errno import E2BIG, EBUSY, EINVAL, ENOMEM, ESRCH
from pathlib import Path

import tap
from harness import WORD_A, WORD_B, Mounted, wait_until

MINUS = 2**64


class Commands(Mounted):
    def test_counts_are_exact_and_end_at_stop(self):
        target = self.subject()
        context = self.make("event 0 page-faults", f"event 1 {WORD_A}", f"load {target.pid}")
        target.ask("faults", 5)
        context.ctl("start")
        target.ask("faults", 1234)
        target.ask("a", 77)
        self.assertEqual((context.pmd(0), context.pmd(1)), (1234, 77))
        self.assertRegex(context.text("pmds"), r"^# set reg value event\n0 0 1234 page-faults")
        context.ctl("stop")
        target.ask("faults", 5)
        context.ctl("unload")
        self.assertEqual(context.pmd(0), 1234)

    def test_status_follows_the_context(self):
        target = self.subject()
        context = self.make("event 0 page-faults")
        keys = ("state", "started", "target", "exited", "mode", "set", "samples", "lost")

        def status():
            return " ".join(context.fields()[key] for key in keys)

        self.assertEqual(status(), "unloaded no none no relaxed 0 0 0")
        context.ctl(f"load {target.pid}", "start")
        self.assertEqual(status(), f"loaded yes {target.pid} no relaxed 0 0 0")
        target.kill()
        self.assertEqual(status(), f"unloaded no {target.pid} yes relaxed 0 0 0")

    def test_a_snapshot_is_fixed_at_open(self):
        target = self.subject()
        context = self.make(f"event 0 {WORD_A}", f"event 1 {WORD_B}", f"load {target.pid}", "start")
        before = context.text("pmds")
        fd = self.open(context / "pmds")
        start = os.read(fd, 30)
        target.ask("a", 11)
        target.ask("b", 22)
        self.assertEqual((start + os.read(fd, 4096)).decode(), before)
        self.assertEqual((context.pmd(0), context.pmd(1)), (11, 22))

    def test_old_register_values_count(self):
        target = self.subject()
        context = self.make("pmc 0 0x4100c2", "pmd 0 1000", f"load {target.pid}", "start")
        target.ask("a", 7)
        self.assertEqual(context.pmd(0), 1007)
        self.assertRegex(context.text("pmcs"), r"\n0 0 0x5100c2 RETIRED_BRANCH_INSTRUCTIONS")

    def test_a_new_event_does_not_inherit_the_count(self):
        target = self.subject()
        context = self.make(f"event 0 {WORD_A}", f"load {target.pid}", "start")
        target.ask("a", 50)
        context.ctl(f"event 0 {WORD_B}")
        target.ask("b", 3)
        self.assertEqual(context.pmd(0), 3)

    def test_self_is_the_writing_thread(self):
        context = self.make("event 0 page-faults")
        seen = []

        def load():
            context.ctl("load self")
            seen.extend([str(threading.get_native_id()), context.fields()["target"]])

        thread = threading.Thread(target=load)
        thread.start()
        thread.join()
        self.assertEqual(seen[0], seen[1])
        self.assertNotEqual(seen[0], str(os.getpid()))

    def test_load_cpu_counts_a_cpu(self):
        paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
        if os.geteuid() != 0 and paranoid > 0:
            self.skipTest("counting a CPU needs CAP_PERFMON")
        target = self.subject()
        cpu = min(os.sched_getaffinity(0))
        os.sched_setaffinity(target.pid, {cpu})
        context = self.make("event 0 page-faults", f"load cpu {cpu}", "start")
        target.ask("faults", 500)
        self.assertGreaterEqual(context.pmd(0), 500)
        status = context.fields()
        self.assertEqual((status["target"], status["flags"]), (f"cpu {cpu}", "system-wide"))
        context.ctl("unload", f"load {target.pid}")
        self.assertEqual(context.fields()["flags"], "none")

    def test_flags_are_replaced_and_the_mode_is_kept(self):
        context = self.make("flags notify-block no-msg")
        self.assertEqual(context.fields()["flags"], "notify-block no-msg")
        context.ctl("flags 0x80")
        self.assertIn("\nmode relaxed\nflags no-msg\n", context.text("status"))
        context.ctl("flags default")
        self.assertIn("\nmode default\nflags none\n", context.text("status"))
        self.assert_refused(context, "restart", EBUSY)

    def test_a_mode_can_be_turned_off_by_name(self):
        context = self.make("flags no-msg")
        for word, mode in [
            ("relaxed=no", "default"),
            ("relaxed=yes", "relaxed"),
            ("default=on", "default"),
            ("default=0", "relaxed"),
        ]:
            context.ctl(f"flags {word}")
            self.assertEqual(context.fields()["mode"], mode, word)
        self.assert_refused(context, "flags relaxed=no default=no", EINVAL, "is not expected")
        self.assert_refused(context, "flags relaxed=maybe", EINVAL, "neither yes nor no")
        self.assert_refused(context, "flags none=no", EINVAL, "name the flags")

    def test_sets_are_selected_defined_and_deleted(self):
        target = self.subject()
        context = self.make(f"event 0 {WORD_A}", "set 7")
        context.ctl(f"event 0 {WORD_B}", "set 7 timeout=2ms", "set 7 switch=none")
        context.ctl(f"load {target.pid}", "start set=7")
        target.ask("a", 5)
        target.ask("b", 9)
        self.assertEqual((context.pmd(0, 0), context.pmd(0, 7)), (0, 9))
        self.assertEqual(context.fields()["set"], "7")
        context.ctl("unload", "set 0 timeout=3ms", "set 7 delete")
        self.assertEqual(context.rows("sets"), [["0", "0", "0", "time", "3000000"]])

    def test_sets_switch_at_an_overflow(self):
        target = self.subject()
        context = self.make("set 0 switch=overflow", f"event 0 {WORD_A}", "pmd 0 -10 switch=1")
        context.ctl("set 1", f"event 0 {WORD_B}", f"load {target.pid}", "start")
        target.ask("a", 10)
        wait_until(lambda: context.fields()["set"] == "1")
        target.ask("b", 4)
        self.assertEqual(context.pmd(0, 1), 4)
        self.assertEqual([row[:2] for row in context.rows("sets")], [["0", "1"], ["1", "1"]])

    def test_multiplexed_counts_are_scaled(self):
        target = self.subject()
        context = self.make()
        counters = len(context.fields()["pmds"].split())
        context.ctl("multiplex timeout=2ms" + " task-clock" * (2 * counters + 1))
        self.assertEqual([row[3:] for row in context.rows("sets")], [["time", "2000000"]] * 3)
        self.assertEqual({row[5] for row in context.rows("counts")}, {"never-ran"})

        context.ctl(f"load {target.pid}", "start")
        while min(int(row[1]) for row in context.rows("sets")) < 3:
            target.ask("spin", 10_000_000)
        context.ctl("stop")
        rows = [[int(word) for word in row[:6]] for row in context.rows("counts")]
        self.assertEqual(len(rows), 2 * counters + 1)
        for _, _, value, enabled, running, scaled in rows:
            self.assertLess(running, enabled)
            self.assertAlmostEqual(scaled, value * enabled / running, delta=1)
            self.assertAlmostEqual(scaled / enabled, 1, delta=0.1)
        self.assertEqual(sum(row[4] for row in rows if row[1] == 0), rows[0][3])

    def test_a_failed_command_changes_nothing(self):
        context = self.make("event 0 page-faults", "period 0 9", "buffer 4096", "flags no-msg")
        for line, code, reason in [
            ("bogus", EINVAL, "they are: event pmc"),
            ("event 0", EINVAL, "name is missing"),
            ("event 0 no-such-event", EINVAL, "no-such-event"),
            ("event 99 page-faults", EINVAL, "99"),
            ("event 65536 page-faults", EINVAL, "out of range"),
            ("event 0 page-faults set=3", EINVAL, "3"),
            ("pmd 0 18446744073709551616", EINVAL, "out of range"),
            ("pmd 0 1,000", EINVAL, "not a whole number"),
            ("pmd 0 1.000", EINVAL, "thousands separator"),
            ("pmd 0 1.5", EINVAL, "does not come to a whole number"),
            ("pmd 0 1e-3", EINVAL, "does not come to a whole number"),
            ("pmd 0 1e20", EINVAL, "out of range"),
            ("pmd 0 1e99999999999999999999", EINVAL, "out of range"),
            ("pmd 0 1ms", EINVAL, "not a whole number"),
            ("period 0 1ms", EINVAL, "PMD 0 counts page-faults"),
            ("period 1 1ms", EINVAL, "event 1 task-clock"),
            ("set 1 timeout=0.5ns", EINVAL, "does not come to a whole number"),
            ("load 1k", EINVAL, "not a whole number"),
            ("pmd 0 0x", EINVAL, "not a whole number"),
            ("pmd 0 5 colour=red", EINVAL, "not expected"),
            ("pmd 0 5 long=1 long=2", EINVAL, "not expected"),
            ("pmd 0 5 notify=maybe", EINVAL, "neither yes nor no"),
            ("pmd 0 5 smpl-pmds=1,", EINVAL, "not a list"),
            ("pmd 0 5 smpl-pmds=200", EINVAL, ""),
            ("period 0 0", EINVAL, "no period"),
            ("period 0 -5", EINVAL, "negative"),
            ("buffer 10", EINVAL, ""),
            ("buffer 2G", ENOMEM, ""),
            ("buffer 4096 pebs", EINVAL, "not a sampling format"),
            ("flags notify-block system-wide", EINVAL, ""),
            ("set 1 timeout=0", EINVAL, ""),
            ("set 1 timeout=1ms switch=overflow", EINVAL, ""),
            ("set 5 delete", EINVAL, ""),
            ("multiplex task-clock no-such-event", EINVAL, "no-such-event"),
            ("load 2147483647", ESRCH, ""),
            ("load cpu 999999", EINVAL, ""),
            ("load self set=9", EINVAL, ""),
            ("start", EINVAL, ""),
            ("stop now", EINVAL, "not expected"),
        ]:
            self.assert_refused(context, line, code, reason)
        context.ctl(f"load {self.subject().pid}")
        for line in ("load self", "load cpu 0", "multiplex task-clock", "flags none"):
            self.assert_refused(context, line, EBUSY)

    def test_a_command_that_the_kernel_refuses_changes_nothing(self):
        target = self.subject()
        self.make(*(f"event {n} mem:{0x70000040 + 8 * n:#x}:w" for n in range(4)), f"load {target.pid}", name="hog")
        context = self.make(f"event 0 {WORD_A}")
        self.assert_refused(context, f"load {target.pid}", EBUSY, "no breakpoint is free")
        context.ctl("event 0 page-faults", f"load {target.pid}", "start")
        target.ask("faults", 5)
        for line in (f"event 0 {WORD_A}", f"event 1 {WORD_A}", "pmc 0 0x4100c2"):
            self.assert_refused(context, line, EBUSY, "no breakpoint is free")
        target.ask("faults", 5)
        self.assertEqual(context.pmd(0), 10)

    def test_thread_ids_from_another_namespace_are_refused(self):
        self.need_root()
        context = self.make()
        self.run_program("unshare", "-pf", "sh", "-c", "echo load 1 > ctl", cwd=context.path)
        self.assertIn("pid namespace", context.fields("error")["reason"])
        self.assertEqual(context.fields()["state"], "unloaded")


class Input(Mounted):
    def test_every_spelling_gives_the_same_context(self):
        plain = b"event 0 page-faults\npmd 0 -100 long=-256 smpl-pmds=0,1\nbuffer 65536\n"
        reference = self.make(name="plain")
        reference.write(plain)
        self.assertEqual(reference.pmd(0), MINUS - 100)
        self.assertEqual(reference.fields()["buffer"], "65536")
        for number, pieces in enumerate(
            [
                [plain.upper()],
                [plain.replace(b" ", b" \t ")],
                [plain.replace(b" ", "\N{NO-BREAK SPACE}".encode())],
                [plain.replace(b"\n", b"\r\n")],
                [plain.replace(b"\n", b"\r")],
                [b"\xef\xbb\xbf" + plain],
                [b"# start\n\n  \n" + plain.replace(b"\n", b"  # start\n")],
                [plain.replace(b"=", b" = ").replace(b",", b", ").replace(b"smpl-", b"smpl_")],
                [plain.replace(b"-100", b"0xffffffffffffff9c").replace(b"-256", b"-0X100")],
                [plain.replace(b"-100", b"-0100").replace(b"65536", b"64K")],
                [plain.replace(b"page-faults", b'"page-faults"')],
                [plain[:-1]],
                [bytes([byte]) for byte in b"\xef\xbb\xbf" + plain.replace(b"\n", b"\r\n")],
            ]
        ):
            context = self.make(name=str(number))
            context.write(*pieces)
            self.assertEqual(context.state(), reference.state(), pieces)

    def test_numbers_may_have_fractions_exponents_and_units(self):
        context = self.make("event 0 task-clock")
        for period, words in {
            10**6: ["1ms", "1 ms", "1MS", "1M", "1e6", "1.00E+06", "1000k", "0.001s", "1000000.0"],
            5 * 10**8: ["0.5s", ".5s", "5e8ns", "0.5G", "500000\N{MICRO SIGN}s"],
            2**63 - 1: ["9223372036854775807", "9.223372036854775807e18"],
        }.items():
            for word in words:
                context.ctl("pmd 0 0", f"period 0 {word}")
                self.assertEqual(context.pmd(0), MINUS - period, word)
        context.ctl("pmd 1 -2.5k", "buffer 1.5 MiB", "set 0 timeout=0.5s")
        self.assertEqual((context.pmd(1), context.fields()["buffer"]), (MINUS - 2500, "1572864"))
        self.assertEqual(context.rows("sets")[0][4], "500000000")

    def test_the_last_line_has_run_when_close_returns(self):
        context = self.make()
        self.assert_fails(EINVAL, context.write, b"pmd 0 5\nstart")
        self.assertEqual((context.pmd(0), context.fields("error")["line"]), (5, "start"))
        for shell in ("dash", "bash"):
            script = f"printf 'pmd 1 {ord(shell[0])}' > ctl; cat pmds"
            output = self.run_program(shell, "-c", script, cwd=context.path).stdout
            self.assertIn(f"0 1 {ord(shell[0])} ", output)

    def test_closing_a_copy_does_not_run_half_a_line(self):
        context = self.make()
        script = """
            { env printf 'pmd 0 1'; env printf '00\\n'; } > ctl
            exec 3> ctl; printf 'pmd 1 2' >&3; printf 00 >&3
            printf 'pmd 2  300' > ctl; exec 3>&-"""
        self.run_program("dash", "-ec", script, cwd=context.path, check=True)
        self.assertEqual([context.pmd(n) for n in range(3)], [100, 200, 300])
        self.assertEqual(context.text("error"), "")

    def test_a_last_line_runs_though_another_open_ctl_looks_the_same(self):
        context = self.make("pmd 2 0")
        script = "exec 3> ctl; echo 'pmd 1 20' >&3; printf 'pmd 2 300' > ctl"
        self.run_program("dash", "-ec", script, cwd=context.path, check=True)
        wait_until(lambda: context.pmd(2) == 300)

    def test_a_child_that_inherits_ctl_can_be_loaded_at_once(self):
        context = self.make("event 0 task-clock")
        fd = self.open(context / "ctl", os.O_WRONLY)
        for _ in range(20):
            child = subprocess.Popen(["sleep", "60"], close_fds=False)
            with child:
                self.addCleanup(child.kill)
                os.write(fd, f"load {child.pid}\nunload\n".encode())
                self.assertEqual(context.fields()["target"], str(child.pid))
                child.kill()

    def test_a_failure_drops_the_rest_of_its_write(self):
        context = self.make("pmd 0 0", "pmd 1 0")
        fd = self.open(context / "ctl", os.O_WRONLY)
        self.assert_fails(EINVAL, os.write, fd, b"pmd 0 1\nbogus\npmd 0 2\n# not ")
        self.assert_fails(EINVAL, os.write, fd, b"pmd 0 3\n")
        os.write(fd, b"pmd 1 4\n")
        self.assertEqual((context.pmd(0), context.pmd(1)), (1, 4))
        self.assertEqual(context.fields("error")["line"], "bogus")

    def test_a_line_may_have_4096_bytes(self):
        context = self.make("pmd 0 " + "7".rjust(4090))
        self.assert_fails(E2BIG, context.write, b"pmd 0 " + b"8".rjust(4091))
        self.assertIn("4096", context.fields("error")["reason"])
        self.assertEqual(context.pmd(0), 7)

    def test_a_large_script_may_be_cut_anywhere(self):
        context = self.make()
        program = 'BEGIN { for (i = 1; i <= 5000; i++) print "pmd 0", i > "ctl" }'
        self.run_program("awk", program, cwd=context.path, check=True)
        self.assertEqual((context.pmd(0), context.text("error")), (5000, ""))

    def test_utf16_is_named_as_the_cause(self):
        context = self.make()
        self.assert_fails(EINVAL, context.write, "pmd 0 1\n".encode("utf-16"))
        self.assertIn(b"UTF-16", (context / "error").read_bytes())

    def test_users_text_stays_text(self):
        name = "a b\n%s\x1b[2J$(x)"
        context = self.make(name=name)
        self.assertEqual(self.names(), [name])
        self.assert_fails(EINVAL, context.write, b"event 0 %n\x1b[2J\n")
        self.assertEqual(context.fields("error")["line"], r"event 0 %n\x1b[2J")
        self.assertNotIn("\x1b", context.text("error"))


tap.main()
