"""Runs a Python test program's unittest cases and prints TAP. End the program with tap.main()."""

import sys
import unittest

MAX_ATTEMPTS = 3


def migrated_pages():
    with open("/proc/vmstat") as lines:
        return sum(int(line.split()[1]) for line in lines if line.startswith("pgmigrate_"))


def run(case, name):
    """Runs a case again under the same rule as runner.c."""
    for attempt in range(1, MAX_ATTEMPTS + 1):
        before = migrated_pages()
        result = case.run(unittest.TestResult())
        if not result.failures or migrated_pages() == before or attempt == MAX_ATTEMPTS:
            return result
        print(f"# {name} failed while the kernel migrated pages, and is run again")


def main():
    suites = unittest.defaultTestLoader.loadTestsFromModule(sys.modules["__main__"])
    cases = [case for suite in suites for case in suite]
    print(f"1..{len(cases)}")
    failed = False
    for number, case in enumerate(cases, 1):
        name = case.id().rpartition(".test_")[2]
        result = run(case, name)
        skip = f" # SKIP {result.skipped[0][1]}" if result.skipped else ""
        print(f"{'ok' if result.wasSuccessful() else 'not ok'} {number} - {name}{skip}")
        for _, trace in result.errors + result.failures:
            print("\n".join(f"# {line}" for line in trace.splitlines()))
        failed |= not result.wasSuccessful()
        sys.stdout.flush()
    sys.exit(failed)
