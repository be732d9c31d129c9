"""What both kinds of guest have in common: a machine, its programs, and the build they are from."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cache import locked

QEMU_OPTIONS = """-rtc base=2020-01-01,clock=vm -seed 1
    -nodefaults -nic none -display none -no-reboot -serial stdio""".split()

# The guest has no random seed, so a random stack offset would cost each system call a ChaCha block.
# With fixed addresses, QEMU need not translate the same library again for each process.
KERNEL_OPTIONS = "quiet panic=-1 randomize_kstack_offset=off cryptomgr.notests norandmaps"

VARIABLES = {"PFMCOMPAT_FS_SOCKET": "off", "TEST_JOBS": "1", "TEST_OWNS_MACHINE": "1"}


@dataclass(frozen=True)
class Machine:
    cpu: str
    smp: int = 1
    kernel: str = ""  # the default is the kernel of the host's release of Debian
    watchdog: bool = True
    skid: int = 0
    precise: bool = False
    slowdown: int = 1  # nanoseconds for each instruction
    append: tuple[str, ...] = ()
    host_seconds: int = 1800

    @property
    def name(self) -> str:
        traits = {
            f"smp{self.smp}": self.smp > 1,
            self.kernel: self.kernel != Machine.kernel,
            "nowatchdog": not self.watchdog,
            f"skid{self.skid}": self.skid > 0,
            "precise": self.precise,
            f"slowdown{self.slowdown}": self.slowdown > 1,
        }
        return "-".join([self.cpu, *filter(traits.get, traits), *self.append])


@dataclass
class Program:
    name: str
    command: list[str]
    directory: Path
    environment: dict[str, str] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)  # those of the build that it needs
    guest_seconds: int = 0  # 0 is no limit
    prints_tap: bool = False
    is_live: bool = False  # its output goes to the lab's own as it comes, and not to `output`
    output: str = ""
    status: int | None = None  # None if the guest stopped first

    def shell_command(self, machine: Machine, env: str, variables: dict[str, str]) -> str:
        ours = {name: os.environ[name] for name in os.environ if name.startswith("PFMCOMPAT_")}
        settings = {**ours, **VARIABLES, "CI": os.environ.get("CI", ""), **variables}
        settings |= {"PFMCOMPAT_LAB": machine.cpu, **self.environment}
        words = [env, "-i", *(f"{name}={value}" for name, value in settings.items())]
        if self.guest_seconds:
            words += ["timeout", "-s", "KILL", str(self.guest_seconds)]
        return shlex.join([*words, *self.command]) + " </dev/null"


def start_qemu(
    command: list[str], machine: Machine, console: Path, variables: dict[str, str]
) -> subprocess.Popen[bytes]:
    """QEMU ends when the lab does, however that comes about."""
    limits = f"setpriv --pdeathsig TERM timeout --foreground {machine.host_seconds}".split()
    # The guest's clock goes by instructions, and skips ahead when the guest idles.
    clock = ["-icount", f"shift={machine.slowdown.bit_length() - 1},sleep=off"]
    with console.open("wb") as output:
        return subprocess.Popen(
            [*limits, *command, *clock, *QEMU_OPTIONS, "-smp", str(machine.smp)],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env={**os.environ, **variables},
        )


def run_quietly(command: list[str | Path], environment: dict[str, str] | None = None) -> None:
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stdout + done.stderr)


def ninja(build: Path, *targets: str) -> None:
    with locked(build / "lab.lock"):
        run_quietly(["ninja", "-C", build, *targets])


def introspect(build: Path, what: str) -> Any:
    return json.loads((build / "meson-info" / f"intro-{what}.json").read_text())
