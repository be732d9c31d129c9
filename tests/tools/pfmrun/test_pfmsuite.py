"""The suite runner, on shell scripts that stand for test programs."""

import textwrap
from pathlib import Path
from xml.etree import ElementTree

import tap
from launching import BUILD, WATCH, Case, run, state_of

PFMSUITE = BUILD / "tools/pfmsuite/pfmsuite"
MANIFESTS = Path(__file__).resolve().parents[3] / "tools/pfmsuite/manifests"


class Runner(Case):
    def setUp(self):
        self.directory = self.scratch()
        self.manifest = self.scratch() / "suite.ini"

    def suite(self, manifest, *words, **programs):
        self.manifest.write_text(textwrap.dedent(manifest))
        for name, script in programs.items():
            (self.directory / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.directory / name).chmod(0o755)
        return run(PFMSUITE, self.manifest, self.directory, *words)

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
        self.assertEqual([line[:2] for line in self.verdicts(result, 1)], ["ok", "no"] * len(rules))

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
        ]:
            result = self.suite(manifest, *words, p="true")
            self.fails(result, 2, reason)
            self.assertEqual(result.stdout, "")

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
