"""Cross-builds the project for arm64, and boots guests that carry their programs with them."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from cache import LAB, SOURCE, cached, install
from guest import KERNEL_OPTIONS, Machine, Program, ninja, run_quietly, start_qemu

QEMU = "qemu-system-aarch64 -M virt,dtb-randomness=off -cpu cortex-a57,pmu=on -m 1024".split()
HOST_SETTINGS = {"CC", "CFLAGS", "CPPFLAGS", "LDFLAGS", "PKG_CONFIG_PATH"}
MARK = "@@lab"


def copy_into(root: Path, file: Path, place: Path) -> None:
    copy = root / place.relative_to("/")
    copy.parent.mkdir(parents=True, exist_ok=True)
    if file.is_dir() and not copy.exists():
        shutil.copytree(file, copy, symlinks=True)
    elif not os.path.lexists(copy):
        shutil.copy(file, copy, follow_symlinks=False)


def script(machine: Machine, programs: list[Program]) -> str:
    return "cd /tmp\n" + "".join(
        f"echo {MARK} begin\n"
        f"{program.shell_command(machine, '/bin/env', {'PATH': '/bin'})} 2>&1\n"
        f"printf '\\n{MARK} end %d\\n' $?\n"
        for program in programs
    )


class Arm64Lab:
    def __init__(self, native_build: Path) -> None:
        install("arm64_lab_packages")
        self.toolchain = cached("arm64", LAB / "arm64/fetch", [])
        self.build = native_build / "arm64"
        rules = self.build / "build.ninja"
        if not rules.exists() or str(self.toolchain) not in rules.read_text():
            shutil.rmtree(self.build / "meson-private", ignore_errors=True)
            options = [f"--cross-file={self.toolchain}/cross.ini", "-Dtests=enabled"]
            options += ["-Dfuse=disabled", "-Ddebug=false"]
            run_quietly(
                ["meson", "setup", *options, self.build, SOURCE],
                {name: os.environ[name] for name in os.environ.keys() - HOST_SETTINGS},
            )

    def prepare(self, programs: list[Program]) -> None:
        """A program that the user names is one of the cross build."""
        for program in programs:
            if program.is_live:
                program.files = [self.build / program.command[0]]
                program.command[0] = str(program.files[0])
        ninja(self.build, *(str(f.relative_to(self.build)) for p in programs for f in p.files))

    def fill_root(self, root: Path, programs: list[Program]) -> None:
        """The build's files keep their host paths, so that meson's commands and run paths hold."""
        sysroot = self.toolchain / "sysroot"
        for link in filter(Path.is_symlink, sysroot.iterdir()):
            (root / link.readlink()).mkdir(parents=True)
            (root / link.name).symlink_to(link.readlink())
        libraries = [*sysroot.glob("lib/*.so.*"), *sysroot.glob("**/aarch64-linux-gnu/*.so.*")]
        for file in [sysroot / "bin/busybox", *libraries]:
            copy_into(root, file, Path("/") / file.relative_to(sysroot))
        built = [file for program in programs for file in program.files if file.suffix != ".a"]
        built += filter(Path.is_file, self.build.glob("libpfmcompat/**/*.so*"))
        for file in [*built, *self.build.glob("libpfmcompat/sysfs/sysfs")]:
            copy_into(root, file, file)
        copy_into(root, LAB / "arm64/init", Path("/init"))
        (root / "bin/sh").symlink_to("busybox")
        for directory in ("proc", "sys", "dev", "tmp"):
            (root / directory).mkdir(exist_ok=True)
        (root / "tmp").chmod(0o1777)

    def boot(self, machine: Machine, programs: list[Program], console: Path) -> None:
        with tempfile.TemporaryDirectory(dir=self.build) as scratch:
            root, image = Path(scratch, "root"), Path(scratch, "initramfs")
            self.fill_root(root, programs)
            (root / "program").write_text(script(machine, programs))
            names = "\0".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
            cpio = ["cpio", "--quiet", "--null", "-o", "-H", "newc", "-R", "0:0", "-O", str(image)]
            subprocess.run(cpio, cwd=root, input=names.encode(), check=True)
            options = f"console=ttyAMA0 loglevel=1 {KERNEL_OPTIONS} {' '.join(machine.append)}"
            files = ["-kernel", str(self.toolchain / "vmlinuz"), "-initrd", str(image)]
            start_qemu([*QEMU, *files, "-append", options], machine, console, {}).wait()
        parts = console.read_text(errors="replace").split(f"{MARK} begin\n")[1:]
        for program, part in zip(programs, parts):
            program.output, ended, rest = part.partition(f"\n{MARK} end ")
            program.status = int(rest.split()[0]) if ended else None
            if program.is_live:
                print(program.output, end="")
