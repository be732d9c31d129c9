"""pfminfo's command line, on this machine, whether or not it has a PMU."""

import json
import os
import subprocess
import sys
import unittest

import tap

PFMINFO = os.path.abspath(sys.argv[1])
CLEAN = {name: value for name, value in os.environ.items() if "PFM" not in name}
MODELS = "amd64 core nehalem architectural westmere atom k8 fam15h".split()
STAND_IN = "RETIRED_INSTRUCTIONS=page-faults"


def run(*arguments, stdout=subprocess.PIPE, **variables):
    return subprocess.run(
        [PFMINFO, *arguments],
        env=CLEAN | variables,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
    )


def as_json(*arguments, **variables):
    return json.loads(run("--json", *arguments, **variables).stdout)


def names(*arguments):
    return [event["name"] for event in as_json(*arguments)]


class Report(unittest.TestCase):
    def test_every_hindrance_has_a_remedy(self):
        result = run("--json")
        report = json.loads(result.stdout)
        self.assertEqual((result.returncode, result.stderr), (0 if report["ok"] else 1, ""))
        for finding in report["findings"].values():
            self.assertEqual(finding["status"] == "ok", finding["remedy"] is None, finding)

    def test_the_self_check_counts_page_faults(self):
        finding = as_json()["findings"]["page-faults"]
        self.assertEqual(finding["status"], "ok")
        self.assertGreaterEqual(int(finding["value"].split()[0]), 64)

    def test_text_and_json_have_the_same_lines(self):
        lines = [line for line in run().stdout.splitlines() if line[:3].count(" ") == 2]
        shown = [line.split()[0] for line in lines if line.startswith("  ")]
        self.assertEqual(shown, list(as_json()["findings"]))

    def test_the_option_overrides_the_variable(self):
        def model(*arguments):
            return as_json(*arguments, PFMCOMPAT_PMU="core")["findings"]["model"]["value"]

        self.assertRegex(model(), "^core: ")
        self.assertRegex(model("--pmu", "Nehalem"), "^nehalem: ")


class Events(unittest.TestCase):
    def test_a_pattern_is_a_part_of_the_name_in_any_case(self):
        found = names("--all", "events", " Retired_Instr\r\n")
        self.assertIn("RETIRED_INSTRUCTIONS", found)
        self.assertEqual(found, [n for n in names("--all", "events") if "RETIRED_INSTR" in n.upper()])

    def test_the_list_has_only_what_can_be_counted_unless_all_is_asked_for(self):
        everything = as_json("--all", "events")
        counted = [event for event in everything if event["verdict"] != "refused"]
        self.assertLess(len(counted), len(everything))
        self.assertEqual(as_json("events"), counted)

    def test_a_pattern_with_only_refused_events_says_so(self):
        result = run("--pmu", "core", "events", "BUS_DRDY")
        if result.returncode == 0:
            self.skipTest("this CPU is a Core 2")
        self.assertRegex(result.stderr, r"none of the \d+ matching events can be counted here")

    def test_a_glob_matches_the_whole_name(self):
        self.assertEqual(names("EVENTS", "page-f*s"), ["page-faults"])

    def test_no_match_is_status_1_and_an_empty_array(self):
        result = run("--json", "events", "no such thing")
        self.assertEqual((result.returncode, json.loads(result.stdout)), (1, []))
        self.assertIn("no event matches", result.stderr)

    def test_the_table_has_a_row_for_each_event(self):
        rows = [line.split() for line in run("events").stdout.splitlines()[1:]]
        expected = [[e["name"], e["source"], e["verdict"]] for e in as_json("events")]
        self.assertEqual([row[:3] for row in rows], expected)

    def test_each_event_is_counted_as_something_or_has_a_reason(self):
        for model in MODELS:
            events = as_json("--all", "--pmu", model, "events")
            self.assertIn(model, {event["source"] for event in events})
            for event in events:
                self.assertTrue(event["note" if event["verdict"] == "refused" else "counted"], event)

    def test_explain_agrees_with_the_list(self):
        for event in as_json("--all", "events")[::25]:
            self.assertEqual(as_json("explain", event["name"]), event)


class Explain(unittest.TestCase):
    def test_a_name_and_its_value_are_the_same_event(self):
        event = as_json("explain", "retired_instructions")
        self.assertEqual((event["name"], event["pmc_value"]), ("RETIRED_INSTRUCTIONS", "0x5100c0"))
        self.assertEqual(as_json("explain", " 0X5100C0 "), event)

    def test_a_value_means_what_the_model_says(self):
        self.assertRegex(as_json("--pmu", "core", "explain", "0x51003c")["name"], "CORE_CYCLES|CLK")
        self.assertEqual(as_json("explain", "0x510076")["name"], "CPU_CLK_UNHALTED")

    def test_a_stand_in_is_shown_as_one(self):
        result = run("--map", STAND_IN, "explain", "RETIRED_INSTRUCTIONS")
        self.assertEqual(result.returncode, 0)
        self.assertRegex(result.stdout, r"verdict +mapped\n +counted as +page-faults\n")

    def test_a_refusal_is_status_1_with_the_reason(self):
        result = run("explain", "0x5100ff")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stdout, r"verdict +refused\n +reason +\w+")


class Check(unittest.TestCase):
    def setUp(self):
        self.has_pmu = as_json()["findings"]["pmu"]["value"] != "none"

    def test_without_a_pmu_there_is_nothing_to_check(self):
        if self.has_pmu:
            self.skipTest("this machine has a PMU")
        result = run("--json", "check")
        self.assertEqual((result.returncode, json.loads(result.stdout)), (1, []))
        self.assertIn("no hardware PMU", result.stderr)


class BadInput(unittest.TestCase):
    def assert_refused(self, result, text):
        self.assertEqual((result.returncode, result.stdout or ""), (2, ""))
        self.assertRegex(result.stderr, r"\Apfminfo: [^\n\x1b]*\n\Z")
        self.assertIn(text, result.stderr)

    def test_each_mistake_gets_one_line_that_names_it(self):
        for arguments, text in [
            (["frobnicate"], "'frobnicate' is not a command"),
            (["--frobnicate"], "--frobnicate is not an option"),
            (["-x"], "-x is not an option"),
            (["--pmu"], "--pmu needs a value"),
            (["--pmu", "itanium"], "itanium"),
            (["--map", "RETIRED_INSTRUCTIONS"], "PFMCOMPAT_MAP"),
            (["--map", STAND_IN, "--map", STAND_IN], "given twice"),
            (["events", "a", "b"], "one pattern"),
            (["check", "a", "b"], "one pattern"),
            (["explain"], "one event name"),
            (["explain", "NO_SUCH_EVENT"], "NO_SUCH_EVENT"),
            (["explain", "0xzz"], "0xzz"),
            (["explain", "0x1" + "0" * 16], "64 bits"),
            (["explain", "a" * 100000], "4096"),
            (["explain", "a\x1b[2J\nb"], r"a\x1b[2J\x0ab"),
        ]:
            self.assert_refused(run(*arguments), text)

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "w", encoding="ascii") as full:
            self.assert_refused(run("events", stdout=full), "No space left")

    def test_help_needs_no_valid_settings(self):
        result = run("--help", PFMCOMPAT_PMU="itanium")
        self.assertEqual((result.returncode, result.stdout[:14]), (0, "usage: pfminfo"))


tap.main()
