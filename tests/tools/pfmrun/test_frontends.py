"""One old program, in each form, gives the same exact results; and nobody else notices pfmrun."""

import os
import re
import shutil
import subprocess

import tap
from launching import PFMRUN, WATCH, Case, pfmrun, run

LINKED = ["relinked", "drop-in"]
BEHIND_SECCOMP = ["static", "static-pie", "i386", "i386-static"]
RAW = ["inside", *BEHIND_SECCOMP]

GREETING = "model 16, base 8000, version 2.82\n"
COUNTS = "count 100\ncount 200\ncount 300\n"
OUTPUTS = {
    "count": COUNTS,
    "sample": "25 samples, 25 in the loop\n",
    "notify": "message 1 of 64 bytes, right descriptor\n" * 200,
    "child": "message 2, count 77\n",
    "map": "100 mappings, 0 stray descriptors, unmasked\n",
    "misuse": "wild pointer: Bad address\nother descriptor: Bad file descriptor\n"
    "no descriptor: Bad file descriptor\nno buffer: Invalid argument\n",
    "reuse": "first: 1\nreplaced: 2\nanother file: Bad file descriptor\nback: 1\n"
    "closed: Bad file descriptor\nread-only: Bad address\n",
    "tree": "format default\npmu AMD64\nversion has mode 100444 and 5 bytes\n"
    "missing file: No such file or directory\n",
}
THROUGH_A_SHELL = ["sh", "-c", '"$@"; exit $?', "sh"]


class Frontends(Case):
    def watched(self, *words, **keywords):
        return pfmrun("--map", WATCH, *words, **keywords)

    def old(self, form):
        return self.program(f"old-{form}")

    def test_drop_in_build_has_no_library_without_pfmrun(self):
        self.fails(run(self.old("drop-in"), "count"), 127, "libpfm.so.3")

    def test_position_independent_static_program_lists_and_reads_the_tree(self):
        result = self.watched(self.old("static-pie"), "tree")
        self.assertEqual(result.stdout, GREETING + "format default\npmu AMD64\n")
        self.fails(result, 1, "stat.*No such file")

    def test_dynamic_descendants_are_served(self):
        for form, greeting in [("inside", GREETING), ("drop-in", "")]:
            result = self.watched(*THROUGH_A_SHELL, self.old(form), "count")
            self.assertEqual(self.succeeds(result), greeting + COUNTS)

    def test_whole_tree_is_served_with_static(self):
        for form in RAW:
            result = self.watched("--static", *THROUGH_A_SHELL, self.old(form), "count")
            self.assertEqual(self.succeeds(result), GREETING + COUNTS)

    def test_unserved_descendant_is_not_given_a_model(self):
        for form in BEHIND_SECCOMP:
            for env in [{}, {"LIBPFM_FORCE_PMU": "36"}]:
                result = self.watched(*THROUGH_A_SHELL, self.old(form), "count", env=env)
                self.assertEqual(result.stdout, "model unknown, base 0, version none\n")
                self.fails(result, 3, r"\Aold-\S+: not supported\n\Z")

    def test_model_comes_from_flag_or_either_variable(self):
        for form in ["inside", "static", "i386"]:
            for flags, env in [
                (["--pmu", " Core "], {"LIBPFM_FORCE_PMU": "40"}),
                ([], {"PFMCOMPAT_PMU": "core"}),
                ([], {"LIBPFM_FORCE_PMU": "36"}),
            ]:
                output = self.succeeds(pfmrun(*flags, self.old(form), "tree", env=env))
                self.assertRegex(output, r"\Amodel 36, .*\n.*\npmu Intel Core\n")

    def test_bad_setting_in_a_descendant_stops_its_libpfm(self):
        result = pfmrun("env", "PFMCOMPAT_PMU=z80", self.old("inside"), "count")
        self.assertNotIn("OLD CALL", result.stdout)
        self.fails(result, 3, "PFMCOMPAT_PMU=z80")

    def test_context_is_inherited_across_frontends(self):
        for lender, borrower in [("static", "i386"), ("static", "inside"), ("inside", "static")]:
            result = self.watched(
                "--static", self.old(lender), "lend", self.old(borrower), "borrow"
            )
            self.assertEqual(self.succeeds(result), GREETING * 2 + "count 42 and 8192 bytes\n")

    def test_context_outlives_exec_behind_seccomp(self):
        for form in BEHIND_SECCOMP:
            output = self.succeeds(pfmrun(self.old(form), "exec"))
            self.assertEqual(output, f"{GREETING}before: 7\n{GREETING}after: 7\n")

    def test_overflow_just_before_an_exec_is_handled_before_it(self):
        for form in BEHIND_SECCOMP:
            output = self.succeeds(self.watched(self.old(form), "overflow-exec", 8))
            self.assertEqual(output, GREETING + "8 handled, 0 killed, 0 failed\n")

    def test_signals_fail_no_call_of_a_dynamic_program(self):
        for form in ["inside", "i386"]:
            output = self.succeeds(self.watched(self.old(form), "signals"))
            self.assertEqual(output, GREETING + "0 calls failed\n")

    def test_launchers_nest(self):
        for outer, form in [([], "static"), (["--static"], "static"), (["--static"], "inside")]:
            result = self.watched(*outer, PFMRUN, self.old(form), "count")
            self.assertEqual(self.succeeds(result), GREETING + COUNTS)

    def test_settings_that_the_frontend_cannot_honour_are_refused(self):
        for between, reason in [
            ([PFMRUN, "--relaxed"], "PFMCOMPAT_MODE=relaxed cannot take effect"),
            (["env", "LIBPFM_FORCE_PMU=36"], "was not told that the PMU is amd64"),
        ]:
            result = self.watched("--static", *between, self.old("static"), "count")
            self.fails(result, 1, reason)
            self.assertNotIn("count", result.stdout)

    def as_nobody(self, name):
        """Commands that change user, and a copy of a program that this user can run."""
        if os.geteuid() != 0:
            self.skipTest("only root can change user")
        directory = self.scratch()
        directory.chmod(0o755)
        copy = shutil.copy(self.program(name), directory)
        return ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"], copy

    def test_descendant_cannot_borrow_the_rights_of_pfmrun(self):
        become_nobody, copy = self.as_nobody("old-static")
        result = self.watched("--static", *become_nobody, copy, "count")
        self.fails(result, 1, "given up capabilities(.|\n)*Operation not permitted")

    def test_buffer_of_a_traced_static_program_is_refused_with_the_reason(self):
        result = self.watched(
            "--static", self.program("bystander"), "trace", self.old("static"), "sample"
        )
        self.fails(result, 1, "without a debugger")

    def test_libpfm4_keeps_its_events(self):
        user = self.program("libpfm4-user")
        alone = self.succeeds(run(user))
        self.assertIn("has events", alone)
        self.assertNotEqual(run(user, env={"LIBPFM_FORCE_PMU": "16"}).stdout, alone)
        static_user = self.program("libpfm4-user-static")
        for words in [[user], ["--static", user], [static_user], [*THROUGH_A_SHELL, static_user]]:
            self.assertEqual(self.succeeds(pfmrun(*words)), alone)

    def test_name_for_libpfm4_is_kept(self):
        for name in ["bystander", "bystander-i386"]:
            for flags in [[], ["--static"], ["--static", PFMRUN, "--static"]]:
                result = pfmrun(
                    *flags, self.program(name), "state", env={"LIBPFM_FORCE_PMU": "snb"}
                )
                self.assertIn("forced snb\n", self.succeeds(result))

    def test_library_is_not_loaded_into_other_programs(self):
        maps = self.succeeds(pfmrun("cat", "/proc/self/maps"))
        self.assertEqual(set(re.findall(r"libpfm\S*", maps)), {"libpfmcompat-preload.so"})

    def test_stub_runs_no_code_at_the_start_of_other_programs(self):
        maps = self.succeeds(pfmrun("cat", "/proc/self/maps"))
        stub = re.search(r"/.*libpfmcompat-preload.so", maps)[0]
        tags = subprocess.check_output(["readelf", "--dynamic", stub], text=True)
        self.assertIn("(NEEDED)", tags)
        self.assertNotIn("(INIT", tags)

    def scenario(self, form, name):
        greeting = GREETING if form in RAW else ""
        self.assertEqual(
            self.succeeds(self.watched(self.old(form), name)), greeting + OUTPUTS[name]
        )

    def version_2_2(self, form):
        self.assertEqual(self.succeeds(self.watched(self.old(form), "v2.2")), "count 22\n")

    def version_3(self, form):
        output = self.succeeds(self.watched("--v3", self.old(form), "v3"))
        self.assertEqual(output, "model 16, base 8000, version 3.0\ncount 30\n")

    def unaffected(self, name):
        """A static one sees the forced model under --static: that is a documented limit."""
        command = [self.program(name), "state"]
        alone = self.succeeds(run(*command))
        for flags in [[], THROUGH_A_SHELL, ["--static"]]:
            result = pfmrun(*flags, *command)
            is_forced = flags == ["--static"] and "static" in name
            expected = alone.replace("forced nothing", "forced 16") if is_forced else alone
            self.assertEqual((self.succeeds(result), result.stderr), (expected, ""))


def add_case(name, method, *arguments):
    setattr(Frontends, f"test_{name}", lambda self: method(self, *arguments))


for each in LINKED + RAW:
    for scenario in OUTPUTS:
        if (each, scenario) != ("static-pie", "tree"):
            add_case(f"{each}_{scenario}", Frontends.scenario, each, scenario)
for each in RAW:
    add_case(f"{each}_creates_as_2_2", Frontends.version_2_2, each)
    add_case(f"{each}_counts_as_3_0", Frontends.version_3, each)
for each in ["", *(f"-{form}" for form in BEHIND_SECCOMP)]:
    add_case(f"bystander{each}_is_unaffected", Frontends.unaffected, f"bystander{each}")
# In a sanitized build the plain one is that already.
if b"libasan" not in PFMRUN.read_bytes():
    add_case("bystander-asan_is_unaffected", Frontends.unaffected, "bystander-asan")

tap.main()
