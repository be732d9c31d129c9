"""pfminfo check on a PMU. In the lab, a count also names the code that reached the register."""

import json
import os
import subprocess
import sys
import unittest

import tap

PFMINFO = os.path.abspath(sys.argv[1])
LAB = os.environ.get("PFMCOMPAT_LAB")
CLEAN = {name: value for name, value in os.environ.items() if "PFM" not in name}
FLOPS = "RETIRED_SSE_OPERATIONS:ALL"
SCALAR_INSTRUCTIONS = 8_000_000

# The weights and codes (event, unit mask) that count every floating-point operation.
ZEN = [(1, 0x030F)]
UP_TO_256_BITS = [(1, 0xC703), (2, 0xC704), (4, 0xC718), (8, 0xC720)]
UP_TO_512_BITS = [(1, 0xC703), (2, 0xC704), (4, 0xC718), (8, 0xC760), (16, 0xC780)]
TERMS = {
    "zen2": ZEN,
    "zen3": ZEN,
    "zen4": ZEN,
    "broadwell": UP_TO_256_BITS,
    "skylake": UP_TO_256_BITS,
    "alderlake": UP_TO_256_BITS,
    "icelake": UP_TO_512_BITS,
    "sapphirerapids": UP_TO_512_BITS,
}


def pfminfo(*arguments):
    result = subprocess.run(
        [PFMINFO, "--json", *arguments], env=CLEAN, capture_output=True, text=True, check=False
    )
    return result.returncode, json.loads(result.stdout)


class Check(unittest.TestCase):
    def setUp(self):
        if pfminfo("explain", "RETIRED_INSTRUCTIONS")[0] != 0:
            self.skipTest("this machine has no PMU")

    def test_instructions_agree_on_every_kind_of_core(self):
        status, rows = pfminfo("check", "retired_instructions")
        self.assertEqual((status, {row["verdict"] for row in rows}), (0, {"agrees"}))
        for row in rows:
            self.assertAlmostEqual(row["counted"], 5_000_000, delta=100_000)

    def test_operations_are_counted_with_this_cpus_codes(self):
        _, rows = pfminfo("check", FLOPS)
        if LAB in TERMS:
            rate = sum(weight * code for weight, code in TERMS[LAB]) / 65536
            self.assertAlmostEqual(rows[0]["counted"] / SCALAR_INSTRUCTIONS / rate, 1, delta=2e-5)
        elif LAB is None:
            self.assertLessEqual({row["verdict"] for row in rows}, {"agrees", "unchecked"})
        else:
            self.assertEqual([row for row in rows if row["verdict"] == "did not run"], [])


tap.main()
