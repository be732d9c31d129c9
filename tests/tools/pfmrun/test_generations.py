"""A libpfm before 3.5, or one with the old layouts, is recognised and served, or else refused."""

import re
from pathlib import Path

import tap
from launching import PFMRUN, Case, pfmrun, run

# Retired branches, on AMD and on Intel.
AMD = ["RETIRED_BRANCH_INSTRUCTIONS", "c2", "AuthenticAMD\n15\n"]
INTEL = ["BR_INST_RETIRED:ANY", "c4", "GenuineIntel\n6\n"]
IS_OLD_AMD = re.search(r"AuthenticAMD\ncpu family\s*: 1[56]\n", Path("/proc/cpuinfo").read_text())
BY_CPUID = AMD if IS_OLD_AMD else INTEL
THROUGH_A_SHELL = ["sh", "-c", '"$@"; exit $?', "sh"]


class Generations(Case):
    def count(self, name, vendor, *before, steps=()):
        event, code, _ = vendor
        program = [self.program(f"generation-{name}"), code, *steps]
        return pfmrun("--map", f"{event}=mem:0x70000000:w", *before, *program)

    def served(self, name, vendor, layouts):
        counted = f"count 32\n{layouts} layouts\n"
        model = ["--pmu", "core"] if vendor is INTEL else []
        # The map's names are checked in the model that pfmrun itself knows of.
        for before in [model, [*model, *THROUGH_A_SHELL], [*model, "--static", *THROUGH_A_SHELL]]:
            for steps in [["initialise"], ["initialise", "after the version file"]]:
                result = self.count(name, vendor, *before, steps=steps)
                self.assertEqual(self.succeeds(result), vendor[2] + counted)
            self.assertEqual(self.succeeds(self.count(name, vendor, *before)), counted)

    def test_model_follows_the_libpfm(self):
        for name in ["286-dynamic", "286-static", "by_uname-dynamic"]:
            program = self.program(f"generation-{name}")
            for before in [[], THROUGH_A_SHELL]:
                result = pfmrun("--clock", *before, program, BY_CPUID[1], "initialise")
                self.assertIn(BY_CPUID[2], self.succeeds(result))

    def test_i386_libpfm_that_is_loaded_late_is_served(self):
        event, code, cpuinfo = BY_CPUID
        flags = ["--map", f"{event}=mem:0x70000000:w", *(["--pmu", "core"] * (BY_CPUID is INTEL))]
        for name in ["286", "by_uname"]:
            plug_in = self.program(f"libgeneration-{name}-i386.so")
            for before in [[], THROUGH_A_SHELL]:
                host = [*before, self.program("plug-in-host-i386"), "plain", plug_in]
                result = pfmrun(*flags, *host, code, "initialise")
                self.assertEqual(self.succeeds(result), cpuinfo + "count 32\nnew layouts\n")

    def test_old_layouts_are_recognised(self):
        for form in ["dynamic", "static"]:
            result = self.count(f"old_layouts-{form}", AMD)
            self.assertEqual(self.succeeds(result), "count 32\nold layouts\n")
            result = self.count(f"old_layouts-{form}", AMD, "--interface", "2.8")
            self.assertEqual(self.succeeds(result), "count 32\nnew layouts\n")

    def test_unknown_numbers_are_refused_until_the_interface_is_named(self):
        for form in ["dynamic", "static"]:
            flags = ["--pmu", "core"] if BY_CPUID is INTEL else []
            result = self.count(f"279-{form}", BY_CPUID, *flags)
            self.fails(result, 1, "from number 279.*--interface(.|\n)*not implemented")
            result = self.count(f"279-{form}", BY_CPUID, *flags, "--interface", "2.3")
            self.assertEqual(self.succeeds(result), "count 32\nold layouts\n")

    def test_program_with_its_own_wrappers_is_served_by_its_first_call(self):
        for form in ["dynamic", "static"]:
            result = self.count(f"standalone-{form}", AMD, "--first-call", "295")
            self.assertEqual(self.succeeds(result), "count 32\nnew layouts\n")

    def test_model_that_the_libpfm_cannot_be_led_to_is_refused(self):
        for form in ["dynamic", "static"]:
            program = self.program(f"generation-286-{form}")
            result = pfmrun("--pmu", "nehalem", program, "c4")
            self.fails(result, 1, "cannot be led to the model nehalem(.|\n)*not implemented")

    def test_no_stray_call_is_made_where_seccomp_is_forbidden(self):
        confined = [self.program("bystander"), "deny", PFMRUN]
        result = run(*confined, self.program("generation-286-dynamic"), "c4")
        self.fails(result, 1, "needs the seccomp frontend(.|\n)*not implemented")
        result = run(*confined, self.program("generation-by_uname-dynamic"), "c4")
        self.fails(result, 126, "needs the seccomp frontend")


def add_case(name, *arguments):
    setattr(Generations, f"test_{name}_is_served", lambda self: self.served(name, *arguments))


for each in ["dynamic", "static", "i386-static"]:
    add_case(f"280-{each}", AMD, "old")
    add_case(f"by_uname-{each}", BY_CPUID, "new")
for each in ["dynamic", "static", "i386"]:
    add_case(f"286-{each}", BY_CPUID, "new")

tap.main()
