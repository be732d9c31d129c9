"""Each rule in rules.md has a case, and each case that cites a rule cites one that exists."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

import tap

TEXT = Path(__file__).with_name("rules.md").read_text(encoding="utf-8")
RULES = [int(number) for number in re.findall(r"(?m)^(\d+)\. ", TEXT)]
DEFECTS = {int(number) for number in re.findall(r"(?m)^\| D(\d+) \|", TEXT)}
# The cases that were linked in, so that a file which the build leaves out does not count.
SYMBOLS = subprocess.check_output(["nm", sys.argv.pop(1)], text=True)


def cited(kind):
    return {int(number) for number in re.findall(rf" {kind}_(\d+)", SYMBOLS)}


class Rules(unittest.TestCase):
    def test_the_rules_are_numbered_from_1_to_100(self):
        self.assertEqual(RULES, list(range(1, 101)))

    def test_each_rule_has_a_case(self):
        self.assertEqual(set(RULES) - cited("rule"), set())

    def test_each_case_has_its_rule(self):
        self.assertEqual(cited("rule") - set(RULES), set())

    def test_defects_and_their_cases_agree(self):
        self.assertEqual(cited("defect"), DEFECTS - {10})  # rule 62 covers D10


tap.main()
