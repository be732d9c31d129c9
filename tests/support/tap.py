"""Runs a Python test program's unittest cases and prints TAP. End the program with tap.main()."""

import sys
import unittest


def main():
    suites = unittest.defaultTestLoader.loadTestsFromModule(sys.modules["__main__"])
    cases = [case for suite in suites for case in suite]
    print(f"1..{len(cases)}")
    failed = False
    for number, case in enumerate(cases, 1):
        result = case.run(unittest.TestResult())
        name = case.id().rpartition(".test_")[2]
        skip = f" # SKIP {result.skipped[0][1]}" if result.skipped else ""
        print(f"{'ok' if result.wasSuccessful() else 'not ok'} {number} - {name}{skip}")
        for _, trace in result.errors + result.failures:
            print("\n".join(f"# {line}" for line in trace.splitlines()))
        failed |= not result.wasSuccessful()
        sys.stdout.flush()
    sys.exit(failed)
