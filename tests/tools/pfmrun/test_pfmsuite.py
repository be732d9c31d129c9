"""The suite runner, on shell scripts that stand for test programs."""

import os
import pty
import signal
import subprocess
import sys
import textwrap
from pathlib import Path
from xml.etree import ElementTree

import tap
from launching import BUILD, ENVIRONMENT, WATCH, Case, run, state_of

PFMSUITE = BUILD / "tools/pfmsuite/pfmsuite"
MANIFESTS = Path(__file__).resolve().parents[3] / "tools/pfmsuite/manifests"
# The number of tests in each manifest of release 1.0.0, and a digest of their 20 fields, as that
# release's own reader gave them: with no condition, and with clock and unprivileged.
RELEASED = {
    "libpfm-v2": ["40 8692e5ed5981", "40 447f4d6ac353"],
    "libpfm-v3": ["32 77a7879312f5", "32 e924f681e494"],
    "papi-4.1": ["12 381c90a34ffe", "12 db0b13825fdd"],
    "papi-5.7": ["22 c49ec1d23aa6", "22 40e1b7ed7029"],
}


class Runner(Case):
    def setUp(self):
        self.directory = self.scratch()
        self.manifest = self.scratch() / "suite.ini"

    def write(self, manifest, **programs):
        self.manifest.write_text(textwrap.dedent(manifest), encoding="utf-8")
        for name, script in programs.items():
            (self.directory / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.directory / name).chmod(0o755)

    def suite(self, manifest, *words, **programs):
        self.write(manifest, **programs)
        return run(PFMSUITE, self.manifest, self.directory, *words)

    def start(self, *words, **streams):
        command = [PFMSUITE, self.manifest, self.directory, *words]
        process = subprocess.Popen(
            command, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True, **streams
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.terminate)
        return process

    def verdicts(self, result, status):
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return [line for line in result.stdout.splitlines() if line.startswith(("ok", "not ok"))]

    def test_each_rule_can_pass_and_fail(self):
        rules = {
            "status = 3": "status = 0",
            "expect = ^total 1,500 of 0xf$": "expect = ^total 1$",
            "reject = error": "reject = tot.l",
            "count = 2 2 ^row": "count = 3 inf ^row",
            r"range = 1 2 row (\d)": r"range = 1 1 row (\d)",
            r"range = 1500 1500 total (\S+)": r"range = 0 1 absent (\d)",
            r"ratio = 0.5 0.5 row (\d)\nrow (\d)": r"ratio = 1 2 row (\d)\nrow (\d)",
            r"ratio = 100 100 total (\S+) of (\S+)": r"ratio = 0 inf (\d),5(00)",
            r"rising = row (\d)": r"rising = (\d)",
            r"rising = (?:row|of) (\S+)": r"rising = total (\S+)",
            r"range = 0 1000cpu row (\d)": r"range = 0.5cpu inf row (\d)",
        }
        manifest = "[DEFAULT]\nprogram = p\nstatus = 3\n"
        for number, pair in enumerate(rules.items()):
            manifest += f"[good{number}]\n{pair[0]}\n[bad{number}]\n{pair[1]}\n"
        result = self.suite(
            manifest, "-j4", p="echo row 1; echo row 2 >&2; echo total 1,500 of 0xf; exit 3"
        )
        self.assertEqual(
            {line.split()[-1]: line.startswith("ok") for line in self.verdicts(result, 1)},
            {f"{kind}{n}": kind == "good" for kind in ["good", "bad"] for n in range(len(rules))},
        )

    def test_known_failure_is_tolerated_until_it_passes(self):
        manifest = "[p]\nknown-failure = a reason\n"
        self.assertEqual(
            self.verdicts(self.suite(manifest, p="exit 1"), 0), ["not ok 1 - p # TODO a reason"]
        )
        result = self.suite(manifest, p="exit 0")
        self.assertEqual(self.verdicts(result, 1), ["not ok 1 - p"])
        self.assertIn("# it passed, but the manifest has a known failure: a reason", result.stdout)

    def test_missing_program_fails_even_as_a_known_failure(self):
        self.assertEqual(self.verdicts(self.suite("[p]\nknown-failure = x\n"), 1), ["not ok 1 - p"])

    def test_unlisted_programs_are_skipped_or_take_the_star_section(self):
        verdicts = self.verdicts(self.suite("[p]\n", p="true", q="false"), 0)
        self.assertEqual(verdicts, ["ok 1 - p", "ok 2 - q # SKIP the manifest does not list it"])
        self.assertEqual(self.verdicts(self.suite("[*]\n"), 1), ["ok 1 - p", "not ok 2 - q"])

    def test_conditions_selection_and_amendments(self):
        manifest = "[p]\nstatus if clock = 1\nstatus = 0\nstatus if odd = 1\n[q]\n"
        for words, status in [([], 1), (["--when", "Odd"], 0), (["--", "--clock"], 0)]:
            self.assertEqual(
                len(self.verdicts(self.suite(manifest, "p", *words, p="exit 1"), status)), 1
            )
        amendment = self.scratch() / "more.ini"
        amendment.write_bytes(b"\xef\xbb\xbf[p]\r\nSTATUS = 1\r\n")
        self.verdicts(self.suite(manifest, "--amend", amendment, "[p]"), 0)

    def test_condition_that_no_manifest_names_is_refused(self):
        self.manifest.with_name("base.ini").write_text("[p]\nstatus if Odd = 1\n")
        manifest = "[MANIFEST]\nextends = base.ini\n"
        self.verdicts(self.suite(manifest, "--when", "odd", "--when", "clock", p="exit 1"), 0)
        result = self.suite(manifest, "--when", "od")
        self.fails(result, 2, "--when od: no key has that condition; there are clock, odd")
        self.assertEqual(result.stdout, "")

    def test_manifest_extends_another(self):
        self.manifest.with_name("base.ini").write_text("[p]\nstatus = 1\n[q]\n[a b]\n")
        manifest = "[MANIFEST]\nextends = base.ini\nwithout = a b\n[q]\nprogram = p\nstatus = 1\n"
        self.assertEqual(
            self.verdicts(self.suite(manifest, p="exit 1"), 0), ["ok 1 - p", "ok 2 - q"]
        )

    def test_in_place_finds_its_neighbours_by_name(self):
        self.verdicts(self.suite("[p]\nin-place = yes\n", p="exec neighbour", neighbour="true"), 0)
        self.directory /= "a b:c"
        self.directory.mkdir()
        self.verdicts(self.suite("[p]\nin-place = yes\n", p="exec neighbour", neighbour="true"), 0)

    def test_results_do_not_depend_on_what_pfmsuite_inherits(self):
        manifest = "[p]\nexpect = ^SigBlk:\\s+0+$\n[q]\nstatus = 3\n"
        self.write(manifest, p="exec cat /proc/self/status", q="exit 3")
        junit = self.scratch() / "junit.xml"
        for before in [
            ["env", "-i", "/bin/bash", "-c", 'unset PATH; exec -a nameless "$@"', "-", sys.executable],
            ["env", "--ignore-signal=CHLD"],
            ["env", "--block-signal"],
            ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh", sys.executable],
        ]:
            self.succeeds(run(*before, PFMSUITE, self.manifest, self.directory, "--junit", junit))
            self.assertEqual(len(ElementTree.parse(junit).findall(".//testcase")), 2)
            junit.unlink()

    def test_log_file_is_relative_to_the_directory_of_the_command(self):
        self.write("[p]\n", p=f"exec {self.program('old-inside')} count")
        for words in [["--log-file", "log"], ["--log=log"]]:
            here = self.scratch()
            options = ["--", "--map", WATCH, "--trace", *words]
            self.verdicts(run(PFMSUITE, self.manifest, self.directory, *options, cwd=here), 0)
            self.assertIn("pfm_create_context", (here / "log").read_text())

    def test_option_of_pfmrun_before_the_dashes_is_explained(self):
        self.fails(self.suite("[p]\n", "--clock", p="true"), 2, "--clock; pfmrun's options go after")

    def test_keys_are_typed_at_a_terminal(self):
        script = 'test -t 0 -a -t 1 && stty raw -echo && echo "got $(head -c 2)"'
        self.verdicts(self.suite("[p]\nkeys = ab\nexpect = got ab$\n", p=script), 0)

    def test_time_limit_ends_the_program_and_its_children(self):
        note = self.scratch() / "pid"
        result = self.suite("[p]\ntimeout = 1\n", p=f"sleep 600 & echo $! >{note}; wait")
        self.assertEqual(self.verdicts(result, 1), ["not ok 1 - p"])
        self.assertIn("still running after 1 s", result.stdout)
        for pid in note.read_text().split() if note.exists() else []:
            self.eventually(lambda: state_of(pid) == "Z")

    def test_retry_is_reported(self):
        result = self.suite("[p]\nretries = 2\nin-place = yes\n", p="test -e seen || ! touch seen")
        self.assertEqual(self.verdicts(result, 0), ["ok 1 - p"])
        self.assertIn("# it was run 2 times", result.stdout)

    def test_placeholders_and_output_files(self):
        manifest = """
            [p]
            background = sleep 600
            input = first
                pid {pid}
            arguments = {input} {pid} "a b" {work} 0
            output-files = out.*
            expect = ^first\\npid \\d+\\na b\\nworked$
        """
        script = 'kill -0 $2 && { cat $1; echo "$3"; shift 3; "$@" && echo worked; } >out.1'
        self.verdicts(self.suite(manifest, p=script), 0)

    def test_output_files_count_once_and_only_if_the_program_made_them(self):
        manifest = """
            [p]
            input = row
            output-files = * out*
            count = 2 2 ^row$
            reject = process_time
        """
        self.verdicts(self.suite(manifest, p="echo row; echo row >out.1; mkdir out.d"), 0)

    def test_old_program_runs_under_pfmrun(self):
        (self.directory / "old").symlink_to(self.program("old-inside"))
        manifest = "[old]\narguments = count\nexpect = count 300\n"
        self.verdicts(self.suite(manifest, "--", "--map", WATCH), 0)

    def test_output_stays_text_in_tap_and_junit(self):
        report = self.scratch() / "junit.xml"
        manifest = "[a # SKIP]\nprogram = p\n[b]\nskip = <no>\n[c]\nprogram = q\n"
        noise = r"printf 'x\nok 9 - forged\r\033[2J\000\377]]><&\n'; exit 1"
        result = self.suite(manifest, "--junit", report, p=noise, q="true")
        expected = [r"not ok 1 - a \# SKIP", "ok 2 - b # SKIP <no>", "ok 3 - c"]
        self.assertEqual(self.verdicts(result, 1), expected)
        self.assertNotIn("\x1b", result.stdout)
        suite = ElementTree.parse(report).find("testsuite")
        self.assertEqual(
            [suite.get(key) for key in ["tests", "failures", "skipped"]], ["3", "1", "1"]
        )
        self.assertIn("exit status is 1", suite.find("testcase/failure").get("message"))
        self.assertIn("]]><&", suite.find("testcase/system-out").text)

    def test_bad_input_runs_nothing(self):
        for manifest, words, reason in [
            ("[p]\nexcept = x\n", [], r"\[p\]: except is not a key"),
            ("[p]\nexpect if never = (\n", [], r"\[p\]: expect if never"),
            ("[p]\ntimeout = nan\n", [], "timeout"),
            ("[p]\noutput-files = /tmp/out*\n", [], "scratch directory"),
            ("[p]\noutput-files = out**\n", [], "scratch directory"),
            ("[p]\noutput-files = .\n", [], "scratch directory"),
            ("[p]\narguments = a\0b\n", [], "NUL"),
            ("[p]\nrange = 1 2 no group\n", [], "group"),
            ("[p]\nratio = 1 2 (one group)\n", [], "group"),
            ("[MANIFEST]\nextends = suite.ini\n", [], "extends itself"),
            ("[MANIFEST]\nextends = absent.ini\n", [], "absent.ini"),
            ("[MANIFEST]\nwithout = p\n", [], "no test p to leave out"),
            ("p\n", [], "suite.ini"),
            ("[p]\n[p]\n", [], "already exists"),
            ("", [], "nothing to run"),
            ("[p]\n", ["typo"], "no test typo"),
            ("[p]\n", ["--", "--typo"], "--typo is not an option"),
            ("[p]\n", ["--junit", "/no/such/file"], "/no/such/file"),
            ("[p]\n", ["-j0"], "jobs"),
            ("[p]\nknown-failure = x\noptions = --clok\n", [], r"\[p\]: pfmrun runs no .* --clok"),
            ("[p]\noptions = --help\n", [], "runs no program"),
            ("[p]\n", ["--", "--version"], "runs no program"),
            ("[p]\narguments = a\n expect = NOPE\n", [], "'expect = NOPE' is indented"),
            ("[p]\nreject = a\n\tSTATUS if clock=1\n", [], "is indented"),
            ("[p]\ninput = a\n  reject = b\n", [], "is indented"),
            ("[p]\nskip = no\n  [q]\nstatus = 0\n", [], r"'\[q\]' is indented"),
            ("[p] expect = NOPE\n", [], "line 1: a key needs a line of its own"),
            ("[p]\narguments = a # why\n", [], "a comment needs a line of its own"),
            ("[p]\narguments = a ; why\n", [], "a comment needs a line of its own"),
        ]:
            result = self.suite(manifest, *words, p="true")
            self.fails(result, 2, reason)
            self.assertEqual(result.stdout, "")

    def test_known_failure_must_really_run(self):
        (self.directory / "data").write_text("")
        (self.directory / "orphan").write_text("#!/no/such/interpreter\n")
        (self.directory / "orphan").chmod(0o755)
        manifest = """
            [DEFAULT]
            known-failure = x
            [data]
            [orphan]
            [wrapper]
            [helped]
            background = false
            arguments = {pid}
        """
        helped = "until grep -q ') Z' /proc/$1/stat; do sleep 0.01; done; exit 1"
        result = self.suite(manifest, wrapper="exec no-such-program", helped=helped)
        self.assertEqual(len(self.verdicts(result, 1)), 4)
        self.assertEqual(result.stdout.count("# this is not the known failure"), 4, result.stdout)

    def test_a_denial_turns_known_failure_and_skip_off(self):
        manifest = "[p]\nknown-failure = False\n[q]\nskip = no\n[r]\nskip = no PMU\n"
        self.assertEqual(
            self.verdicts(self.suite(manifest, p="exit 1", q="exit 1"), 1),
            ["not ok 1 - p", "not ok 2 - q", "ok 3 - r # SKIP no PMU"],
        )

    def test_a_comment_or_quotes_do_not_disarm_a_rule(self):
        rules = ["reject = error ; no", "reject = error  # no", 'reject = "error"']
        rules += ["reject = \u201cerror\u201d", "count = 0 0 error // no"]
        rules += ["reject = \uff45rror", "reject = err\u200bor"]
        manifest = "".join(f"[t{n}]\nprogram = p\n{rule}\n" for n, rule in enumerate(rules))
        result = self.suite(manifest, p="echo error")
        self.assertEqual(result.stdout.count("but error does"), len(rules), result.stdout)
        self.assertIn(f"# {len(rules)} failed\n", result.stdout)
        self.verdicts(self.suite(manifest, p="echo fine"), 0)
        self.verdicts(self.suite("[p]\nreject = error \\# 1\n", p="echo error"), 0)

    def test_clock_holds_for_a_test_whose_own_options_ask_for_it(self):
        manifest = "[DEFAULT]\nprogram = p\nstatus if clock = 1\n[a]\noptions = --clock\n[b]\n"
        verdicts = self.verdicts(self.suite(manifest, p="true"), 1)
        self.assertEqual(verdicts, ["not ok 1 - a", "ok 2 - b"])

    def test_what_has_no_effect_is_named(self):
        result = self.suite("[p]\nstatus if clok = 1\noutput-files = log\n", p="true")
        self.verdicts(result, 0)
        self.assertIn("# keys with 'if clok' are not applied", result.stdout)
        self.assertIn("# no file in its scratch directory matches log", result.stdout)

    def test_values_that_only_look_like_mistakes_keep_their_meaning(self):
        manifest = r"""
            [p]
            arguments = {input} "a # b" \# c#d ;
            input =
                status = 1
                [section]
            expect = ^status = 1\n\[section\]$
                count = 5 ; Line # 2
                ^a # b # c#d ;$
            reject = Line \# 3|"error"
        """
        script = "cat $1; shift; echo 'count = 5 ; Line # 2'; echo \"$*\""
        self.verdicts(self.suite(manifest, p=script), 0)

    def test_may_fail_excuses_one_failure_and_allows_a_pass(self):
        manifest = "[DEFAULT]\nmay-fail = too f.st\n[a]\n[b]\n[c]\n[d]\n"
        fast = "echo too fast; "
        result = self.suite(manifest, a="true", b=fast + "false", c="false", d=fast + "kill -9 $$")
        self.assertEqual(
            self.verdicts(result, 1),
            ["ok 1 - a", "not ok 2 - b # TODO it may fail with 'too fast'"]
            + ["not ok 3 - c", "not ok 4 - d"],
        )

    def test_memory_is_bounded_whatever_a_test_prints(self):
        manifest = r"""
            [endless]
            [in a file]
            program = filing
            output-files = log
            reject = error
            [many lines]
            program = large
            status = 1
            range = 0 0 ^(\d)$
            [greedy]
            program = large
            known-failure = x
            expect = (1|\n)*x
        """
        large = "yes 1 | head -c 40M"
        self.write(manifest, endless="exec yes", filing="exec yes >log", large=large)
        limited = ["sh", "-c", 'ulimit -v 400000; exec "$@"', "-"]
        result = run(*limited, PFMSUITE, self.manifest, self.directory)
        self.assertIn("# 4 failed\n", result.stdout, result.stderr)
        self.assertEqual(result.stdout.count("# it printed more than 256 MiB"), 2)
        self.assertIn("gives 1, which is not in 0 to 0", result.stdout)
        self.assertIn("could not be searched: that takes too much memory", result.stdout)

    def test_results_come_as_tests_end_and_an_interruption_leaves_true_junit(self):
        report = self.scratch() / "junit.xml"

        def outcomes():
            try:
                cases = ElementTree.parse(report).iter("testcase")
            except ElementTree.ParseError:
                return None
            return [(case.get("name"), case.find("error") is None) for case in cases]

        expected = [("slow", False), ("quick", True)]
        self.write("[slow]\nknown-failure = x\n[quick]\n", slow="exec sleep 600", quick="true")
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            report.write_text("an earlier report")
            process = self.start(
                "-j2", "--junit", report, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
            )
            self.assertEqual([process.stdout.readline() for _ in range(3)][2], "ok 1 - quick\n")
            if number == signal.SIGHUP:  # what a run that is killed outright would leave
                self.eventually(lambda: outcomes() == expected)
            process.send_signal(number)
            self.assertEqual(process.stdout.read(), "Bail out! interrupted\n")
            self.assertEqual(process.wait(), 2)
            self.assertEqual(outcomes(), expected)
            self.assertEqual(ElementTree.parse(report).find("testsuite").get("errors"), "1")

    def test_a_terminal_shows_the_progress_and_nothing_else_does(self):
        self.assertEqual(self.suite("[quick]\n", quick="true").stderr, "")
        self.write("[quick]\n[slow]\ntimeout = 30\n", slow="exec sleep 600")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.start(stderr=theirs)
        os.close(theirs)
        screen = b""
        while b"[1/2] slow (" not in screen:
            screen += os.read(ours, 4096)

    def test_an_ascii_locale_changes_no_verdict(self):
        manifest = """
            [caf\u00e9]
            program = p
            input = \u00b5s
            arguments = {input} \u00e9
            expect = ^\u00b5s\\n\u00e9$
        """
        self.write(manifest, p="cat $1; echo $2")
        ascii_only = {"PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "ascii"}
        result = run(PFMSUITE, self.manifest, self.directory, env=ascii_only)
        self.assertEqual(self.verdicts(result, 0), [r"ok 1 - caf\xe9"])

    def test_the_manifests_of_release_1_0_load_whole(self):
        reader = """if True:
            import dataclasses, hashlib, sys
            from pathlib import Path
            import suite_manifest
            for holding in set(), {"clock", "unprivileged"}:
                conditions = suite_manifest.Conditions(holding)
                tests = suite_manifest.load([Path(sys.argv[1])], Path(sys.argv[2]), conditions)
                text = "".join(repr(dataclasses.astuple(test)[:20]) for test in tests)
                print(len(tests), hashlib.sha256(text.encode()).hexdigest()[:12])
        """
        modules = {"PYTHONPATH": str(MANIFESTS.parent)}
        for name, expected in RELEASED.items():
            path = Path(__file__).with_name("manifests-1.0") / f"{name}.ini"
            result = run(sys.executable, "-B", "-c", reader, path, self.directory, env=modules)
            self.assertEqual(self.succeeds(result).split("\n")[:2], expected, name)

    def test_papis_first_may_fail_only_for_the_hosts_speed(self):
        for manifest in "papi-4.1", "papi-5.7":
            for error, words, status in [
                ("FLOP sanity", ["--", "--clock"], 0),
                ("FLOP sanity", [], 1),
                ("FLOP Col4!=Col5", ["--", "--clock"], 1),
            ]:
                self.write("", first=f"echo FAILED; echo 'Error: {error}'; exit 1")
                self.verdicts(run(PFMSUITE, manifest, self.directory, "first", *words), status)

    def test_shipped_manifests_fail_a_program_that_only_exits_with_0(self):
        shipped = list(MANIFESTS.glob("*.ini"))
        self.assertGreaterEqual(len(shipped), 2)
        for path in shipped:
            for name in ["self", "notify_self", "task"] if "libpfm" in path.stem else ["zero"]:
                if not (self.directory / name).exists():
                    (self.directory / name).symlink_to("/bin/true")
                result = run(PFMSUITE, path.stem, self.directory, name)
                self.assertEqual(self.verdicts(result, 1), [f"not ok 1 - {name}"])


tap.main()
