"""Builds programs for the lab's guest, boots it, and reports what they printed. See ./run."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

DEFAULT_SUITES = ["hardware", "conformance"]
HOST_TIMEOUT_S = 1800
GUEST_TIMEOUT_S = 120
MAX_GUESTS = 4
MARK = "@@lab"

# -icount gives the instructions event, exact on one CPU. The rest makes a run repeat itself.
QEMU = """qemu-system-aarch64 -M virt,dtb-randomness=off -rtc base=2020-01-01,clock=vm -seed 1
    -cpu cortex-a57,pmu=on -smp 1 -m 1024 -icount shift=0,sleep=off
    -nodefaults -nic none -display none -serial stdio -no-reboot""".split()

# The guest has no random seed, so a random stack offset would cost each system call a ChaCha block.
KERNEL_OPTIONS = "console=ttyAMA0 quiet loglevel=1 panic=-1 randomize_kstack_offset=off"

TAP_CASE = re.compile(r"(ok|not ok)\b *\d* *-? *(.*)")
TAP_PLAN = re.compile(r"1\.\.(\d+)")


@dataclass
class Program:
    name: str
    command: list[str]
    files: list[Path]
    environment: dict[str, str] = field(default_factory=dict)
    prints_tap: bool = False
    output: list[str] = field(default_factory=list)
    status: int | None = None

    @property
    def log_name(self) -> str:
        return f"console-{self.name.replace(' ', '-')}.log"


def build(build_dir: Path, targets: list[str]) -> None:
    ninja = subprocess.run(
        ["ninja", "-C", str(build_dir), *targets], capture_output=True, text=True, check=False
    )
    if ninja.returncode != 0:
        sys.exit(ninja.stdout + ninja.stderr)


def introspect(build_dir: Path, what: str) -> Any:
    return json.loads((build_dir / "meson-info" / f"intro-{what}.json").read_text())


def select_tests(build_dir: Path, wanted: list[str]) -> list[Program]:
    outputs = {target["id"]: target["filename"] for target in introspect(build_dir, "targets")}
    programs = []
    unmatched = set(wanted)
    for test in introspect(build_dir, "tests"):
        names = {test["name"], *(suite.partition(":")[2] for suite in test["suite"])}
        if names.isdisjoint(wanted):
            continue
        unmatched -= names
        files = [Path(path) for target in test["depends"] for path in outputs[target]]
        programs.append(
            Program(test["name"], test["cmd"], files, test["env"], test["protocol"] == "tap")
        )
    if unmatched:
        sys.exit(f"no suite or test is named {', '.join(sorted(unmatched))}")
    return programs


def script_for(program: Program) -> str:
    environment = dict(program.environment)
    for name in ("CI", "PFMCOMPAT_LOG"):
        if name in os.environ:
            environment.setdefault(name, os.environ[name])
    settings = [f"{name}={value}" for name, value in environment.items()]
    command = shlex.join(["env", *settings, "timeout", "-s", "KILL", str(GUEST_TIMEOUT_S)])
    return (
        f"echo {MARK} begin\n"
        f"{command} {shlex.join(program.command)} </dev/null 2>&1\n"
        f"printf '\\n{MARK} end %d\\n' $?\n"
    )


def copy_into(root: Path, file: Path, place: Path) -> None:
    copy = root / place.relative_to("/")
    copy.parent.mkdir(parents=True, exist_ok=True)
    if file.is_dir() and not copy.exists():
        shutil.copytree(file, copy, symlinks=True)
    elif not os.path.lexists(copy):
        shutil.copy(file, copy, follow_symlinks=False)


def fill_root(root: Path, sysroot: Path, build_dir: Path, program: Program) -> None:
    """Our files keep their host paths, so that meson's commands and run paths hold."""
    libraries = [*sysroot.glob("lib/*.so.*"), *sysroot.glob("**/aarch64-linux-gnu/*.so.*")]
    for file in [sysroot / "bin/busybox", *libraries]:
        copy_into(root, file, Path("/") / file.relative_to(sysroot))
    ours = [file for file in program.files if file.suffix != ".a"]
    ours += filter(Path.is_file, build_dir.glob("libpfmcompat/**/*.so*"))
    for file in [*ours, build_dir / "libpfmcompat/sysfs/sysfs"]:
        copy_into(root, file, file)
    copy_into(root, Path(__file__).with_name("init"), Path("/init"))
    (root / "bin/sh").symlink_to("busybox")
    for directory in ("proc", "sys", "dev", "tmp"):
        (root / directory).mkdir(exist_ok=True)
    (root / "tmp").chmod(0o1777)
    (root / "program").write_text("cd /tmp\n" + script_for(program))


def boot(toolchain: Path, build_dir: Path, program: Program) -> None:
    """Runs the program in a guest of its own."""
    with tempfile.TemporaryDirectory(dir=build_dir) as scratch:
        root, image = Path(scratch, "root"), Path(scratch, "initramfs")
        fill_root(root, toolchain / "sysroot", build_dir, program)
        names = "\0".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
        cpio = ["cpio", "--quiet", "--null", "-o", "-H", "newc", "-R", "0:0", "-O", str(image)]
        subprocess.run(cpio, cwd=root, input=names.encode(), check=True)
        guest = ["-kernel", str(toolchain / "vmlinuz"), "-initrd", str(image)]
        guest += ["-append", KERNEL_OPTIONS]
        log = build_dir / program.log_name
        with log.open("wb") as console:
            limit = ["timeout", "--foreground", str(HOST_TIMEOUT_S)]
            subprocess.run([*limit, *QEMU, *guest], input=b"", stdout=console, check=False)
    # QEMU's status says nothing, so a program that left no end mark keeps a status of None.
    shown = log.read_text(errors="replace").partition(f"{MARK} begin\n")[2]
    output, ended, rest = shown.partition(f"\n{MARK} end ")
    program.output = output.splitlines()
    program.status = int(rest.split()[0]) if ended else None


def run_all(toolchain: Path, build_dir: Path, programs: list[Program]) -> None:
    """A guest's clock follows its own instructions, so guests do not disturb each other."""
    os.umask(0o022)
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), MAX_GUESTS)) as guests:
        list(guests.map(lambda program: boot(toolchain, build_dir, program), programs))


def tap_lines(program: Program) -> list[tuple[str, str]]:
    """Each is "ok", "not ok" or "#", and its text."""
    lines = []
    planned = 0
    for line in program.output:
        if program.prints_tap and (case := TAP_CASE.match(line)):
            lines.append((case[1], f"{program.name}: {case[2]}"))
        elif program.prints_tap and (plan := TAP_PLAN.match(line)):
            planned += int(plan[1])
            if plan[1] == "0":
                planned += 1
                lines.append(("ok", program.name + line[plan.end() :]))
        elif not line.startswith(("TAP version", "# ok - ", "# not ok - ")):
            lines.append(("#", line.removeprefix("# ")))
    verdicts = [verdict for verdict, _ in lines if verdict != "#"]
    if program.status is None:
        lines.append(("not ok", f"{program.name}: the guest stopped; see {program.log_name}"))
    elif program.status != 0 and "not ok" not in verdicts:
        lines.append(("not ok", f"{program.name}: exit status {program.status}"))
    elif not program.prints_tap:
        lines.append(("ok", program.name))
    elif len(verdicts) != planned or not verdicts:
        lines.append(("not ok", f"{program.name}: ran {len(verdicts)} of {planned} cases"))
    return lines


def print_tap(programs: list[Program]) -> int:
    cases = failures = 0
    for program in programs:
        for verdict, text in tap_lines(program):
            if verdict == "#":
                print("#", text)
                continue
            cases += 1
            failures += verdict == "not ok"
            print(f"{verdict} {cases} - {text}")
    print(f"1..{cases}")
    return 1 if failures else 0


def main() -> int:
    toolchain, build_dir, arguments = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]
    single = arguments[:1] == ["--exec"]
    build(build_dir, ["build.ninja"])
    if single:
        file = build_dir / arguments[1]
        programs = [Program(file.name, [str(file), *arguments[2:]], [file])]
    else:
        programs = select_tests(build_dir, arguments or DEFAULT_SUITES)
    build(build_dir, [str(file.relative_to(build_dir)) for p in programs for file in p.files])
    run_all(toolchain, build_dir, programs)
    if not single:
        return print_tap(programs)
    print(*programs[0].output, sep="\n")
    if programs[0].status is None:
        sys.exit(f"the guest stopped first; see {build_dir / programs[0].log_name}")
    return programs[0].status


if __name__ == "__main__":
    sys.exit(main())
