"""Boots x86 guests, which see the host's files and run its programs as they are."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from cache import LAB, SOURCE, Unavailable, cached, install
from guest import KERNEL_OPTIONS, Machine, Program, introspect, ninja, run_quietly, start_qemu

# QEMU's own Icelake-Server is model 134, which Linux takes for Tremont.
CPUS = {
    "opteron": "phenom",
    "zen1": "EPYC",
    "zen2": "EPYC-Rome",
    "zen3": "EPYC-Milan",
    "zen4": "EPYC-Milan,model=17,xlevel=0x80000022",
    "core2": "Penryn",
    "nehalem": "Nehalem",
    "haswell": "Haswell",
    "broadwell": "Broadwell",
    "skylake": "Skylake-Client",
    "icelake": "Icelake-Server,-la57,model=106",
    "sapphirerapids": "Icelake-Server,-la57,model=143",
    "alderlake": "Icelake-Server,-la57,model=151,level=0x1a",
}

# Without fast strings the kernel copies by words, which QEMU does much faster than by bytes.
FEATURES = "pmu=on,-hypervisor,-erms,-fsrm,-svm,-rdrand,-rdseed,check=off"

# The series of QEMU that have hooks, Debian 12's and Debian 13's, and the kernels that come with
# each. The first is the default. The cloud kernels have no 9p.
KERNELS = {
    "7.2": {"6.1": "linux-image-amd64", "6.12": "linux-image-6.12-amd64"},
    "10.0": {"6.12": "linux-image-amd64"},
}

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def share(tag: str, path: Path, *options: str) -> list[str]:
    """With no ioeventfd, a request is served before the guest's next instruction."""
    escaped = str(path).replace(",", ",,")
    fsdev = [f"local,id={tag},path={escaped},security_model=none,multidevs=remap", *options]
    device = f"virtio-9p-pci,fsdev={tag},mount_tag={tag},ioeventfd=off"
    return ["-fsdev", ",".join(fsdev), "-device", device]


def show_until_end(qemu: subprocess.Popen[bytes], folder: Path) -> None:
    with (folder / "0.out").open("rb") as output, (folder / "0.err").open("rb") as errors:
        has_ended = False
        while not has_ended:
            with suppress(subprocess.TimeoutExpired):
                has_ended = qemu.wait(0.2) is not None
            for file, stream in ((output, sys.stdout), (errors, sys.stderr)):
                shutil.copyfileobj(file, stream.buffer)
                stream.flush()


class X86Lab:
    def __init__(self, build: Path) -> None:
        install("x86_lab_packages")
        # The firmware's package has QEMU's version, and dpkg tells it much sooner than apt would.
        query = ["dpkg-query", "-W", "-f", "${source:Version}", "qemu-system-data"]
        version = subprocess.run(query, capture_output=True, text=True, check=False).stdout
        series = re.sub(r"^\d+:(\d+\.\d+).*", r"\1", version)
        if series not in KERNELS:
            raise Unavailable("it needs the packages of Debian 12 or 13")
        self.kernels = KERNELS[series]
        model = [LAB / "qemu" / name for name in (f"hooks-{series}.patch", "pmu.c", "pmu.h")]
        self.qemu = cached("qemu", LAB / "qemu/build", model, version)
        self.build = build
        if not (build / "build.ninja").exists():
            run_quietly(["meson", "setup", build, SOURCE])

    def prepare(self, programs: list[Program]) -> None:
        """Any of the tools may be called for."""
        installed = map(Path, introspect(self.build, "installed"))
        made = {Path(f) for t in introspect(self.build, "targets") for f in t["filename"]}
        files = [*installed, *(file for program in programs for file in program.files)]
        files += [Path(program.command[0]).resolve() for program in programs]
        ninja(self.build, *(str(f.relative_to(self.build)) for f in made.intersection(files)))

    def variables(self) -> dict[str, str]:
        installed = {Path(f): Path(to) for f, to in introspect(self.build, "installed").items()}
        tools = {str(file.parent) for file, to in installed.items() if to.parent.name == "bin"}
        libraries = {
            str(file.parent)
            for file in installed
            if file.name.startswith(("libpfmcompat.so", "libpfm.so")) and file.is_absolute()
        }
        return {
            "PATH": ":".join([*sorted(tools), SYSTEM_PATH]),
            "LD_LIBRARY_PATH": ":".join(sorted(libraries)),
        }

    def script(self, machine: Machine, programs: list[Program]) -> str:
        lines = []
        for number, program in enumerate(programs):
            variables = self.variables() if program.is_live else {"PATH": SYSTEM_PATH}
            variables |= {"HOME": os.environ.get("HOME", "/"), "LAB_SKID": str(machine.skid)}
            variables |= {"LAB_PRECISE": "1"} if machine.precise else {}
            command = program.shell_command(machine, "/usr/bin/env", variables)
            stem = f"/run/lab/{number}"
            errors = f"2>>{stem}.err" if program.is_live else "2>&1"
            directory = shlex.quote(str(program.directory))
            lines += [
                f"(cd {directory} && exec {command}) >>{stem}.out {errors}",
                f"echo $? >{stem}.status",
            ]
        return "\n".join([*lines, "/run/busybox reboot -nf", ""])

    def boot(self, machine: Machine, programs: list[Program], console: Path) -> None:
        package = self.kernels.get(machine.kernel or next(iter(self.kernels)))
        if package is None:
            raise Unavailable(f"this release of Debian has no Linux {machine.kernel}")
        kernel = cached(package, LAB / "x86/fetch", [LAB / "x86/init"], package)
        options = f"console=ttyS0 {KERNEL_OPTIONS} mitigations=off tsc=reliable no_timer_check"
        options += " lpj=4000000"  # a second AMD CPU would calibrate its delay loop for minutes
        options += f" nmi_watchdog={machine.watchdog:d} {' '.join(machine.append)}"
        model = {"PMU_SKID": str(machine.skid), "PMU_PRECISE": f"{machine.precise:d}"}
        model |= {"PMU_CPI": str(2 * machine.slowdown)}
        with tempfile.TemporaryDirectory(prefix="pfmcompat-lab.") as name:
            folder = Path(name)
            (folder / "script").write_bytes(os.fsencode(self.script(machine, programs)))
            (folder / "0.out").touch()
            (folder / "0.err").touch()
            command = [str(self.qemu / "qemu-system-x86_64"), "-L", str(self.qemu), "-M", "pc"]
            command += ["-cpu", f"{CPUS[machine.cpu]},{FEATURES}", "-m", "1024"]
            command += ["-kernel", str(kernel / "vmlinux"), "-initrd", str(kernel / "initramfs")]
            command += [*share("host", Path("/"), "readonly=on"), *share("lab", folder)]
            with start_qemu([*command, "-append", options], machine, console, model) as qemu:
                if programs[0].is_live:
                    show_until_end(qemu, folder)
            for number, program in enumerate(programs):
                with suppress(FileNotFoundError, ValueError):
                    if not program.is_live:
                        program.output = (folder / f"{number}.out").read_text(errors="replace")
                    program.status = int((folder / f"{number}.status").read_text())
