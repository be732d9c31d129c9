"""pfmrun's command line, and what passes through it: status, signals, job control, the terminal."""

import fcntl
import os
import pty
import signal
import subprocess
import termios

import tap
from launching import BUILD, ENVIRONMENT, LIMIT, PFMRUN, WATCH, Case, pfmrun, run, state_of


class CommandLine(Case):
    def variables(self, *flags, **keywords):
        output = self.succeeds(pfmrun(*flags, "env", "-0", **keywords))
        return dict(entry.split("=", 1) for entry in output.split("\0") if entry)

    def test_help_and_version(self):
        self.assertIn("--static", self.succeeds(pfmrun("--help")))
        self.assertRegex(self.succeeds(pfmrun("--version")), r"^pfmrun \(pfmcompat\) \d")

    def test_flags_become_variables(self):
        directory = self.scratch().resolve()
        flags = "--relaxed --pmu=core --user-only --v3 --trace --log-file log.%p --".split()
        variables = self.variables(*flags, cwd=directory)
        expected = {"MODE": "relaxed", "PMU": "core", "USER_ONLY": "1", "INTERFACE": "3"}
        expected |= {"LOG": "trace", "LOG_FILE": f"{directory}/log.%p"}
        self.assertEqual({name: variables[f"PFMCOMPAT_{name}"] for name in expected}, expected)
        self.assertEqual(self.variables("--quiet")["PFMCOMPAT_LOG"], "quiet")

    def test_maps_add_up_and_replace_the_variable(self):
        faults = "RETIRED_INSTRUCTIONS=page-faults"
        env = {"PFMCOMPAT_MAP": faults}
        for flags, expected in [
            (["--clock", "--map", WATCH, "--map", faults], f"{WATCH},{faults},*=task-clock"),
            (["--clock"], f"{faults},*=task-clock"),
        ]:
            self.assertEqual(self.variables(*flags, env=env)["PFMCOMPAT_MAP"], expected)

    def test_users_loader_variables_are_kept_and_ours_added_once(self):
        env = {"LD_LIBRARY_PATH": "/theirs", "ASAN_OPTIONS": "detect_leaks=0"}
        once = self.variables("--clock", env=env)
        self.assertRegex(once["LD_LIBRARY_PATH"], r"^/[^:]+:/theirs$")
        self.assertRegex(once["ASAN_OPTIONS"], ":detect_leaks=0$")
        self.assertEqual(self.variables("--clock", PFMRUN, "--clock", env=env), once)

    def test_options_end_at_the_program(self):
        self.assertEqual(self.succeeds(pfmrun("echo", "--clock", "--", "x")), "--clock -- x\n")

    def test_bad_usage_is_named_and_runs_nothing(self):
        for words, reason in [
            (["--fast"], "--fast is not an option"),
            (["--map", " "], "--map needs a value"),
            (["--pmu", "z80"], "z80"),
            (["--interface", "1.0"], "1.0"),
            (["--first-call", "12"], "--first-call 12 is not from 273"),
            (["--quiet", "--pmu", "z80"], "z80"),
            (["--map", "RETIRED_INSTRUCTIONS=no-such-event"], "no-such-event"),
        ]:
            result = pfmrun(*words, "echo", "ran")
            self.fails(result, 125, reason)
            self.assertEqual((result.stdout, result.stderr.count("\n")), ("", 1))
        self.fails(pfmrun(), 125, "no program")
        self.fails(pfmrun("--pmu"), 125, "--pmu needs a value")
        self.fails(pfmrun("true", env={"PFMCOMPAT_MODE": "lax"}), 125, "PFMCOMPAT_MODE=lax")

    def file(self, content, mode=0o755):
        path = self.scratch() / "program"
        path.write_bytes(content)
        path.chmod(mode)
        return path

    def test_missing_program_gives_127(self):
        self.fails(pfmrun("no-such-program"), 127, "no-such-program: not found")
        self.fails(pfmrun("./no\nsuch"), 127, r"\./no\\x0asuch: No such file")
        self.fails(pfmrun(""), 127, "not found")
        self.fails(pfmrun("program", cwd=self.file(b"").parent), 127, r"put \./ before")

    def test_unrunnable_program_gives_126(self):
        foreign = bytearray(self.program("bystander").read_bytes())
        foreign[18] = 50  # e_machine: IA-64
        self.program("bystander-static")  # --static needs the frontend
        for flags in [[], ["--static"]]:
            self.fails(pfmrun(*flags, self.scratch()), 126, "Is a directory")
            self.fails(pfmrun(*flags, self.file(b"true\n", 0o644)), 126, "Permission denied")
            self.fails(pfmrun(*flags, self.file(b"#!/no/shell\n")), 126, "interpreter.*/no/shell")
            self.fails(pfmrun(*flags, self.file(b"#!/\n")), 126, "interpreter.*Permission denied")
            self.fails(pfmrun(*flags, self.file(b"#!/bin/sh\r\ntrue\r\n")), 126, "CR LF")
            self.fails(pfmrun(*flags, self.file(foreign)), 126, "another kind of machine")

    def test_script_without_a_first_line_runs_in_the_shell(self):
        self.assertEqual(self.succeeds(pfmrun(self.file(b'echo "$1"\n'), "a b")), "a b\n")

    def test_container_filter_gives_126(self):
        bystander, static = self.program("bystander"), self.program("bystander-static")
        for action in ["deny", "kill"]:
            result = run(bystander, action, PFMRUN, static, "state")
            self.fails(result, 126, "container")
            self.assertEqual(result.stdout, "")
            self.succeeds(
                run(bystander, action, PFMRUN, "--map", WATCH, self.program("old-inside"), "count")
            )

    def test_installed_tree_can_be_moved_anywhere(self):
        root = self.scratch() / "a b"
        self.succeeds(
            run("meson", "install", "-C", BUILD, "--no-rebuild", "--quiet", "--destdir", root)
        )
        installed = next(path for path in root.rglob("pfmrun") if os.access(path, os.X_OK))
        for form in ["drop-in", "inside", "static", "i386"]:
            result = run(installed, "--map", WATCH, self.program(f"old-{form}"), "count")
            self.assertIn("count 300", self.succeeds(result))
            self.assertNotIn("ld.so", result.stderr)
            for change in [[], ["env", "-i"], ["env", "LD_LIBRARY_PATH=/nowhere"]]:
                result = run(installed, *change, self.program(f"old-{form}"), "tree")
                self.assertIn("format default", self.succeeds(result))
        self.assertIn(str(root), self.succeeds(run(installed, "cat", "/proc/self/maps")))
        self.assertIn("libpfm-v2", self.succeeds(run(installed.with_name("pfmsuite"), "--help")))


def take_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class PassingThrough(Case):
    def start(self, stdin=subprocess.DEVNULL, **keywords):
        """pfmrun with a static program that reports its signals: pfmrun, and the program's words."""
        launcher = subprocess.Popen(
            [PFMRUN, self.program("bystander-static"), "signals"],
            env=ENVIRONMENT,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            **keywords,
        )

        def end():
            if launcher.poll() is None:
                os.killpg(launcher.pid, signal.SIGKILL)
            launcher.communicate()

        self.addCleanup(end)
        _, program, supervisor, kind = launcher.stdout.readline().split()
        return launcher, int(program), int(supervisor), kind

    def signals_reported(self, launcher):
        launcher.send_signal(signal.SIGRTMAX)  # the last of all to be passed on and delivered
        output = launcher.stdout.read()
        self.assertEqual(launcher.wait(LIMIT), 0)
        return [int(line.split()[1]) for line in output.splitlines()]

    def test_exit_status_and_fatal_signal(self):
        for name in ["bystander", "bystander-static", "bystander-i386"]:
            self.assertEqual(pfmrun(self.program(name), "exit", 42).returncode, 42)
            for number in [signal.SIGTERM, signal.SIGKILL, signal.SIGINT]:
                self.assertEqual(
                    pfmrun(self.program(name), "raise", int(number)).returncode, -number
                )

    def test_dynamic_program_has_the_process_of_pfmrun(self):
        self.assertEqual(int(self.succeeds(pfmrun("sh", "-c", "echo $PPID"))), os.getpid())

    def test_mask_dispositions_and_descriptors_are_inherited(self):
        def prepare():
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            os.dup2(1, 7)
            os.close(0)

        command = [self.program("bystander-static"), "state"]
        keywords = {"preexec_fn": prepare, "close_fds": False}
        alone = self.succeeds(run(*command, **keywords))
        self.assertRegex(alone, "(?s)ignored.*blocked 12.*descriptor 7")
        self.assertEqual(self.succeeds(pfmrun(*command, **keywords)), alone)

    def test_signal_to_pfmrun_arrives(self):
        launcher, *_ = self.start()
        launcher.send_signal(signal.SIGUSR1)
        self.assertEqual(self.signals_reported(launcher), [signal.SIGUSR1])

    def test_signal_to_the_group_arrives_once(self):
        launcher, *_ = self.start()
        for _ in range(3):
            os.killpg(launcher.pid, signal.SIGRTMIN)
        launcher.send_signal(signal.SIGRTMIN)
        self.assertEqual(self.signals_reported(launcher), [signal.SIGRTMIN] * 4)

    def test_ctrl_c_arrives_once_on_a_terminal(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        launcher, _, _, kind = self.start(stdin=terminal, preexec_fn=take_terminal)
        self.assertEqual(kind, "terminal")
        os.write(keyboard, b"\x03")
        self.assertEqual(launcher.stdout.readline(), f"signal {signal.SIGINT.value}\n")
        self.assertEqual(self.signals_reported(launcher), [])

    def test_pfmrun_stops_and_continues_with_the_program(self):
        launcher, program, *_ = self.start()
        for continued in [program, launcher.pid]:
            os.kill(program, signal.SIGSTOP)
            self.eventually(lambda: state_of(launcher.pid) == "T")
            os.kill(continued, signal.SIGCONT)
            self.eventually(lambda: "T" not in state_of(launcher.pid) + state_of(program))
        self.assertEqual(self.signals_reported(launcher), [])

    def test_killing_pfmrun_kills_the_program(self):
        launcher, program, supervisor, _ = self.start()
        launcher.kill()
        self.eventually(lambda: state_of(program) + state_of(supervisor) == "ZZ")

    def test_program_does_not_outlive_its_supervisor(self):
        launcher, program, supervisor, _ = self.start()
        os.kill(supervisor, signal.SIGKILL)
        self.assertEqual(launcher.wait(LIMIT), 125)
        self.assertIn("supervisor was killed", launcher.stderr.read())
        self.assertEqual(state_of(program), "Z")

    def test_daemon_outlives_a_kill_of_the_job(self):
        directory = self.scratch()
        os.mkfifo(directory / "go")
        daemon = 'echo ready; read x <go; "$0" count >result; mv result done'
        script = ['setsid sh -c "$1" "$0" & read x', self.program("old-static"), daemon]
        with subprocess.Popen(
            [PFMRUN, "--static", "--map", WATCH, "sh", "-c", *script],
            env=ENVIRONMENT,
            cwd=directory,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        ) as job:
            self.assertEqual(job.stdout.readline(), b"ready\n")
            os.killpg(job.pid, signal.SIGKILL)
        (directory / "go").write_text("\n")
        self.eventually((directory / "done").exists)
        self.assertIn("count 300", (directory / "done").read_text())

    def test_signal_arrives_after_the_group_has_stopped(self):
        launcher, program, *_ = self.start()
        os.killpg(launcher.pid, signal.SIGSTOP)
        self.eventually(lambda: state_of(launcher.pid) + state_of(program) == "TT")
        launcher.send_signal(signal.SIGUSR1)
        launcher.send_signal(signal.SIGCONT)
        self.assertEqual(self.signals_reported(launcher), [signal.SIGUSR1])

    def test_daemon_is_served_after_pfmrun_has_returned(self):
        directory = self.scratch()
        os.mkfifo(directory / "go")
        script = 'echo $PPID; (read x <go; "$0" count >result; mv result done) >/dev/null 2>&1 &'
        flags = ["--static", "--map", WATCH]
        result = pfmrun(*flags, "sh", "-c", script, self.program("old-static"), cwd=directory)
        (directory / "go").write_text("\n")
        supervisor = int(self.succeeds(result))
        self.eventually((directory / "done").exists)
        self.assertIn("count 300", (directory / "done").read_text())
        self.eventually(lambda: state_of(supervisor) == "Z")


tap.main()
