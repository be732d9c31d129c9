"""A program that makes no perfmon call may be measured, so pfmrun leaves its memory alone."""

import platform

import tap
from launching import PFMRUN, Case, pfmrun, run

STATIC = ["static", "static-pie", "i386-static"]
THROUGH_A_SHELL = ["sh", "-c", '"$@"; exit $?', "sh"]
UNTOUCHED = "0 unused pages are present, 0 mappings are changed\n"
VERSION = "/sys/kernel/perfmon/version"


class Targets(Case):
    def copy(self, name, text=b"placeholder"):
        """A copy has all its pages in the page cache, and shares them with no other test."""
        copy = self.scratch() / "program"
        image = self.program(name).read_bytes()
        copy.write_bytes(image.replace(b"placeholder", text.ljust(11, b"\0")))
        copy.chmod(0o755)
        return copy

    def faults(self, launcher, *command):
        """The kernel maps no neighbouring page that is locked, so a run can take a fault more."""
        results = [run(*launcher, self.program("count-faults"), *command) for _ in range(5)]
        if results[0].returncode == 77:
            self.skipTest(results[0].stderr.strip())
        return min(int(self.succeeds(result)) for result in results)

    def variables(self):
        """A launcher that sets pfmrun's variables, whose size moves the stack, and no more."""
        return ["env", "-i", *self.succeeds(pfmrun("env", "-0")).split("\0")[:-1]]

    def filter_changes_no_page_fault(self, form):
        self.program("old-static")  # this build has the filter
        for name in ["target", "bystander"]:
            if (name, form) == ("bystander", "dynamic"):
                continue  # that program may be sanitized
            program = self.copy(f"{name}-{form}")
            self.assertEqual(
                self.faults([PFMRUN, "--static"], program, "exit"),
                self.faults(self.variables(), program, "exit"),
                name,
            )

    def memory_is_untouched(self, form):
        self.program("old-static")
        for flags in [[], ["--static"]]:
            result = pfmrun(*flags, *THROUGH_A_SHELL, self.program(f"target-{form}"), "inspect")
            self.assertEqual(self.succeeds(result), UNTOUCHED, flags)

    def sign_of_perfmon_brings_the_hooks(self, form):
        target, below = self.program(f"target-{form}"), ["--static", *THROUGH_A_SHELL]
        commands = [[target, "open"], [*below, target, "open", VERSION]]
        for text in [b"%s/perfmon", b"nel/perf", *[b"dlopen", b"dlmopen"] * (form == "i386")]:
            commands.append([*below, self.copy(target.name, text), "open"])
        for command in commands:
            result = pfmrun(*command, env={"FILE": VERSION})
            self.assertEqual(self.succeeds(result), "found\n", command)

    def test_hooks_leave_other_pages_absent(self):
        for form in [*STATIC, "i386"]:
            output = self.succeeds(pfmrun(self.program(f"target-{form}"), "inspect"))
            self.assertRegex(output, "^0 unused pages are present, [1-9] mappings are changed")

    def test_deleted_program_is_read_from_its_file(self):
        self.program("old-static")
        copy = self.copy("target-static")
        with copy.open("rb") as file:
            copy.unlink()
            command = [*THROUGH_A_SHELL, f"/proc/self/fd/{file.fileno()}", "inspect"]
            result = pfmrun("--static", *command, pass_fds=[file.fileno()])
        self.assertEqual(self.succeeds(result), UNTOUCHED)

    def test_look_at_a_static_file_costs_its_starter_the_same_faults_at_any_size(self):
        if tuple(map(int, platform.release().split(".")[:2])) < (5, 14):
            self.skipTest("MADV_POPULATE_READ needs Linux 5.14")
        program = self.copy("bystander-static")
        command = [self.program("starter"), "execv", program, "exit"]
        small = self.faults([PFMRUN], *command)
        with program.open("ab") as file:
            file.write(bytes(16 << 20))
        self.assertEqual(self.faults([PFMRUN], *command), small)


def add_case(method, form):
    setattr(Targets, f"test_{form}_{method.__name__}", lambda self: method(self, form))


for each in [*STATIC, "i386", "dynamic"]:
    add_case(Targets.filter_changes_no_page_fault, each)
    add_case(Targets.memory_is_untouched, each)
for each in [*STATIC, "i386"]:
    add_case(Targets.sign_of_perfmon_brings_the_hooks, each)

tap.main()
