"""One old program, in each form, gives the same exact results; and nobody else notices pfmrun."""

import os
import re
import shutil
import signal
import struct
import subprocess
import sys
from pathlib import Path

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
    "reuse": "first: 1\nanother register: 5\nreplaced: 2\nanother file: Bad file descriptor\n"
    "back: 1\nclosed: Bad file descriptor\nread-only: Bad address\n",
    "prompt": "0 messages and 0 session counts were late\n",
    "protections": "private: no error\nshared: no error\n" * 2
    + "private: Invalid argument\nshared: Permission denied\ntree: Permission denied\n",
    "tree": "format default\npmu AMD64\nversion has mode 100444 and 5 bytes\n"
    "missing file: No such file or directory\n",
}
STARTS = ["execve", "execv", "execvp", "execvpe", "execl", "execlp", "execle", "fexecve"]
STARTS += ["execveat", "posix_spawn", "posix_spawnp"]
THROUGH_A_SHELL = ["sh", "-c", '"$@"; exit $?', "sh"]


class Frontends(Case):
    def watched(self, *words, **keywords):
        return pfmrun("--map", WATCH, *words, **keywords)

    def old(self, form):
        return self.program(f"old-{form}")

    def test_drop_in_build_has_no_library_without_pfmrun(self):
        self.fails(run(self.old("drop-in"), "count"), 127, "libpfm.so.3")

    def test_dynamic_descendants_are_served(self):
        for form, greeting in [("inside", GREETING), ("drop-in", "")]:
            result = self.watched(*THROUGH_A_SHELL, self.old(form), "count")
            self.assertEqual(self.succeeds(result), greeting + COUNTS)

    def test_whole_tree_is_served_with_static(self):
        for form in RAW:
            result = self.watched("--static", *THROUGH_A_SHELL, self.old(form), "count")
            self.assertEqual(self.succeeds(result), GREETING + COUNTS)

    def test_static_and_i386_descendants_are_served(self):
        for form in BEHIND_SECCOMP:
            for scenario in ["count", "sample"]:
                result = self.watched(*THROUGH_A_SHELL, self.old(form), scenario)
                self.assertEqual(self.succeeds(result), GREETING + OUTPUTS[scenario])

    def test_static_descendant_is_served_however_it_is_started(self):
        program = self.old("static")
        search = {"PATH": f"/nowhere:{program.parent}"}
        for function in STARTS:
            name = program.name if "p" in function.removeprefix("posix_spawn") else program
            result = self.watched(self.program("starter"), function, name, "count", env=search)
            self.assertEqual(self.succeeds(result), GREETING + COUNTS, function)

    def test_path_is_searched_alike_by_pfmrun_and_below_it(self):
        here, decoys = self.scratch(), self.scratch()
        (here / "a b").mkdir()
        for directory in [here, here / "a b"]:
            (directory / "old").symlink_to(self.old("static"))
        (decoys / "directory/old").mkdir(parents=True)
        (decoys / "old").write_text("")
        wrong = f"{decoys}:{decoys}/directory:{decoys}/old"
        starter = self.program("starter")
        for path in ["", ":/nowhere", "/nowhere:", ".", "a b", f"{wrong}:a b/"]:
            for before in [[], [starter, "execvp"], [starter, "posix_spawnp"]]:
                result = self.watched(*before, "old", "count", env={"PATH": path}, cwd=here)
                self.assertEqual(self.succeeds(result), GREETING + COUNTS, (path, before))

    def test_other_programs_start_or_fail_as_without_pfmrun(self):
        no_interpreter = self.scratch() / "script"
        no_interpreter.write_text("echo $1\n")
        no_interpreter.chmod(0o755)
        for function in STARTS:
            for name in [self.program("bystander-static"), "echo", no_interpreter, "/", "/nothing"]:
                command = [self.program("starter"), function, name, "state"]
                alone, below = run(*command), pfmrun(*command)
                self.assertEqual(
                    (below.returncode, below.stdout, below.stderr),
                    (alone.returncode, alone.stdout, alone.stderr),
                )

    def test_descendant_that_cannot_be_served_does_not_run(self):
        confined = [self.program("bystander"), "deny", PFMRUN, *THROUGH_A_SHELL]
        for form in BEHIND_SECCOMP:
            result = run(*confined, self.old(form), "count")
            self.fails(result, 126, "needs the seccomp frontend")
            self.assertEqual(result.stdout, "")

    def test_program_is_served_in_an_environment_that_lost_the_variables(self):
        changes = [["-i"], ["-u", "LD_PRELOAD"], ["LD_PRELOAD=", "LD_LIBRARY_PATH=/nowhere"]]
        for form in ["drop-in", *RAW]:
            for change in changes:
                result = self.watched("env", *change, self.old(form), "count")
                self.assertEqual(self.succeeds(result), GREETING * (form in RAW) + COUNTS, change)

    def test_lost_variables_come_back_however_the_program_is_started(self):
        for form in ["inside", "static"]:
            for function in STARTS:
                starter = [self.program("starter"), "-i", function]
                result = self.watched(*starter, self.old(form), "count")
                self.assertEqual(self.succeeds(result), GREETING + COUNTS, function)

    def environment_of_env_that_names(self, library, *variables):
        copy = self.scratch() / "env"
        copy.write_bytes(Path(shutil.which("env")).read_bytes() + b"\0%b\0" % library.encode())
        copy.chmod(0o755)
        result = pfmrun("--relaxed", "--pmu", "core", "env", "-i", *variables, copy)
        return self.succeeds(result).splitlines()

    def test_only_a_program_that_may_use_perfmon_gets_lost_variables(self):
        for library in ["libc.so.6", "libpfm.so.4", "libpapi.so.7.0"]:
            self.assertEqual(self.environment_of_env_that_names(library, "A=1"), ["A=1"])
        given = ["A=1", "PFMCOMPAT_PMU=k8", "LD_PRELOAD=libm.so.6", "LD_LIBRARY_PATH=/theirs"]
        for library in ["libpfm.so.3", "libpapi.so.5"]:
            entries = self.environment_of_env_that_names(library, *given)
            variables = dict(entry.split("=", 1) for entry in entries)
            self.assertEqual(len(variables), len(entries))
            self.assertLessEqual({*given[:2], "PFMCOMPAT_MODE=relaxed"}, set(entries))
            self.assertRegex(variables.pop("LD_PRELOAD"), r"^libm\.so\.6:[^:]*-preload\.so$")
            self.assertRegex(variables.pop("LD_LIBRARY_PATH"), "^/.+:/theirs$")
            self.assertEqual([name for name in variables if "PFMCOMPAT_" not in name], ["A"])

    def test_program_in_a_root_directory_without_pfmcompat_does_not_run(self):
        _, copy = self.as_nobody("old-inside")
        enter = "import os, sys; os.chroot(sys.argv[1]); os.execve('/old-inside', ['old'], %s)"
        for environment, reason in [
            ("os.environ", "files cannot be reached"),
            ("{}", "environment lacks what pfmrun has set"),
        ]:
            result = pfmrun(sys.executable, "-c", enter % environment, Path(copy).parent)
            self.fails(result, 1, f"not started.*{reason}(.|\n)*Operation not permitted")

    def test_setuid_or_setgid_program_with_a_libpfm_does_not_run(self):
        for name in ["old-inside", "old-drop-in", "starter"]:
            _, copy = self.as_nobody(name)
            os.chown(copy, 65534, 65534)
            for mode in [0o4755, 0o2755]:
                os.chmod(copy, mode)
                for before in [[], THROUGH_A_SHELL, ["env", "-i"]]:
                    if name == "starter":  # it has no libpfm
                        result = pfmrun(*before, copy, "execv", "/bin/echo", "ran")
                        self.assertEqual(self.succeeds(result), "ran\n")
                    else:
                        self.fails(pfmrun(*before, copy, "count"), 126, "not started.*setuid")

    def test_program_with_a_libpfm_and_file_capabilities_runs_only_for_root(self):
        become_nobody, copy = self.as_nobody("old-inside")
        try:  # cap_net_bind_service=ep
            os.setxattr(copy, "security.capability", struct.pack("5I", 0x2000001, 1 << 10, 0, 0, 0))
        except OSError as error:
            self.skipTest(f"a file cannot be given capabilities here: {error}")
        self.assertEqual(self.succeeds(self.watched(copy, "count")), GREETING + COUNTS)
        self.fails(pfmrun(*become_nobody, copy, "count"), 126, "not started.*file capabilities")

    def test_interpreter_of_a_script_is_served(self):
        directory = self.scratch()
        script, outer = directory / "script", directory / "outer"
        outer.write_text("#!script\n")
        for form in ["inside", "static"]:
            (directory / form).symlink_to(self.old(form))
            for line in [f"#!{directory / form} count\n", f"#! \t{form}\tcount \nmore"]:
                script.write_text(line)
                for each in [script, outer]:
                    each.chmod(0o755)
                    for before in [[], THROUGH_A_SHELL, ["env", "-i"]]:
                        result = self.watched(*before, each, cwd=directory)
                        self.assertEqual(self.succeeds(result), GREETING + COUNTS, result.args)

    def test_script_that_is_its_own_interpreter_fails_as_without_pfmrun(self):
        script = self.scratch() / "script"
        script.write_text(f"#!{script}\n")
        script.chmod(0o755)
        for before in [[], ["env"]]:
            self.fails(pfmrun(*before, script), 126, "Too many levels")

    def test_static_program_with_its_own_system_calls_maps_its_buffer_and_sees_sysfs(self):
        for form in ["static", "i386-static"]:
            for kind in ["own-calls", "own-numbers", "no-libc"]:
                ways = [[], ["--static", *THROUGH_A_SHELL]]
                for before in ways if kind == "own-numbers" else [*ways, THROUGH_A_SHELL]:
                    result = self.watched(*before, self.program(f"{kind}-{form}"))
                    self.assertEqual((result.returncode, result.stderr), (25, ""), result.args)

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

    def test_signals_fail_no_call(self):
        for form in RAW:
            output = self.succeeds(self.watched(self.old(form), "signals"))
            self.assertEqual(output, GREETING + "0 calls failed\n")

    def test_kernel_without_killable_waits_makes_each_call_once(self):
        for scenario in ["signals", "stops"]:
            aged = [self.program("bystander"), "old-kernel", PFMRUN, "--map", WATCH]
            result = run(*aged, self.old("static"), scenario, start_new_session=True)
            self.assertEqual(self.succeeds(result), GREETING + "0 calls failed\n")

    def test_static_program_with_a_strict_filter_of_its_own_is_unaffected(self):
        for form in BEHIND_SECCOMP:
            bystander = self.program(f"bystander-{form}")
            self.assertEqual(pfmrun(bystander, "kill", bystander, "exit", 42).returncode, 42)

    def older_libc(self):
        """A libc that lacks the library's symbol versions, for a program that needs none of them."""
        directory = self.scratch()
        maps = self.succeeds(run("cat", "/proc/self/maps"))
        libc = Path(re.search(r"/.*/libc\.so\.6", maps)[0])
        for source in [libc, self.old("inside"), self.program("bystander")]:
            image = source.read_bytes()
            if b"libasan" in image or (source == libc and b"GLIBC_2.34" not in image):
                self.skipTest("this takes glibc 2.34, and programs with no sanitizer")
            (directory / source.name).write_bytes(image.replace(b"GLIBC_2.34", b"GLIBC_0.34"))
            (directory / source.name).chmod(0o755)
        return directory, ["env", f"LD_LIBRARY_PATH={directory}"]

    def test_program_with_an_older_libc_is_unaffected_or_served(self):
        self.old("static")  # it is served by the seccomp frontend
        directory, older = self.older_libc()
        state = [*older, directory / "bystander", "state"]
        self.assertEqual(self.succeeds(pfmrun(*state)), self.succeeds(run(*state)))
        for flags in [[], ["--static"]]:
            for scenario in ["count", "sample", "tree", "prompt"]:
                result = self.watched(*flags, *older, directory / "old-inside", scenario)
                self.assertEqual(self.succeeds(result), GREETING + OUTPUTS[scenario])

    def test_stub_needs_no_libc_version_and_runs_no_code_at_the_start(self):
        for name in ["bystander", "bystander-i386"]:
            self.program(name)
            stub = PFMRUN.with_name(f"libpfmcompat-preload{name.removeprefix('bystander')}.so")
            tags = subprocess.check_output(["readelf", "--dynamic", stub], text=True)
            self.assertIn("(SYMTAB)", tags)
            self.assertNotRegex(tags, r"\((VERNEED|INIT)|libc\.so")

    def test_plug_in_is_served_however_it_is_loaded(self):
        self.old("static")
        host = self.program("plug-in-host")
        for flags in [[], ["--static"]]:
            for way in ["plain", "deep", "namespace"]:
                for scenario in ["count", "sample"]:
                    result = self.watched(*flags, host, way, "libold-plug-in.so", scenario)
                    self.assertEqual(self.succeeds(result), GREETING + OUTPUTS[scenario], way)

    def test_constructors_of_a_plug_in_are_served(self):
        self.old("static")
        host = self.program("plug-in-host")
        tells_of_namespaces = os.confstr("CS_GNU_LIBC_VERSION") >= "glibc 2.35"
        for way in ["plain", "deep", *["namespace"] * tells_of_namespaces]:
            result = self.watched(host, way, "libearly-plug-in.so", "tree")
            self.assertEqual((result.stdout, result.stderr), ((GREETING + OUTPUTS["tree"]) * 2, ""))

    def test_plug_in_that_cannot_be_served_does_not_run(self):
        confined = [self.program("bystander"), "deny", PFMRUN, self.program("plug-in-host")]
        result = run(*confined, "deep", "libold-plug-in.so", "count")
        self.fails(result, 1, "needs the seccomp frontend(.|\n)*cannot be served")
        self.assertEqual(result.stdout, "")

    def test_libpfm_so_is_the_version_that_its_loader_uses(self):
        for version in "34":
            result = pfmrun(self.program(f"loads-libpfm{version}"), "plain", "libpfm.so")
            self.assertRegex(self.succeeds(result), "is there")

    def test_programs_own_rdpmc_gives_its_pmd(self):
        for form in ["relinked", "archive", "inside", "static", "i386"]:
            program = self.program(f"rdpmc-{form}")
            output = self.succeeds(self.watched(program, "read"))
            self.assertEqual(output, "1005 and 7\n1010 and 7\nthe program's handler has its fault\n")
            self.fails(self.watched(program, "absent"), -signal.SIGSEGV, "counter 0x9")
            self.fails(self.watched(program, "unloaded"), -signal.SIGSEGV, "has no context")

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

    def test_static_program_is_served_from_a_process_that_is_not_dumpable(self):
        """A change of user, as by su or runuser, leaves a process so."""
        result = self.watched(self.program("bystander"), "undumpable", self.old("static"), "count")
        self.assertEqual(self.succeeds(result), GREETING + COUNTS)

    def test_static_program_does_not_run_with_the_proc_of_another_pid_namespace(self):
        unshare = ["unshare", "--map-root-user", "--pid", "--fork"]
        if run(*unshare, "true").returncode != 0:
            self.skipTest("no pid namespace can be made here")
        result = self.watched(*unshare, self.old("static"), "count")
        self.fails(result, 126, "not started.*/proc")
        self.assertEqual(result.stdout, "")

    def test_static_program_is_not_spawned_by_a_process_with_two_users(self):
        _, copy = self.as_nobody("old-static")
        spawn = "import os, sys; os.setresuid(65534, 0, 0); "
        spawn += "os.posix_spawn(sys.argv[1], ['old', 'count'], os.environ); os.wait()"
        result = self.watched(sys.executable, "-c", spawn, copy)
        self.assertRegex(result.stderr, "not started.*setuid")
        self.assertEqual(result.stdout, "")

    def test_buffer_of_a_traced_static_program_is_mapped(self):
        result = self.watched(
            "--static", self.program("bystander"), "trace", self.old("static"), "sample"
        )
        self.assertEqual(self.succeeds(result), GREETING + OUTPUTS["sample"])

    def test_libpfm4_keeps_its_events(self):
        user = self.program("libpfm4-user")
        alone = self.succeeds(run(user))
        self.assertIn("has events", alone)
        self.assertNotEqual(run(user, env={"LIBPFM_FORCE_PMU": "16"}).stdout, alone)
        static_user = self.program("libpfm4-user-static")
        for words in [[user], ["--static", user], [static_user], ["--static", *THROUGH_A_SHELL, static_user]]:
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
        for what in ["state", "calls"]:
            command = [self.program(name), what]
            alone = self.succeeds(run(*command))
            for flags in [[], THROUGH_A_SHELL, ["--static"], ["--static", *THROUGH_A_SHELL]]:
                result = pfmrun(*flags, *command)
                self.assertEqual((self.succeeds(result), result.stderr), (alone, ""))


def add_case(name, method, *arguments):
    setattr(Frontends, f"test_{name}", lambda self: method(self, *arguments))


for each in LINKED + RAW:
    for scenario in OUTPUTS:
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
