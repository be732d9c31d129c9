"""What docs/installing.md promises."""

import os
import platform
import re
import signal
import unittest
from pathlib import Path

import builds
import tap
from builds import PACKAGES, ROOT, SCRATCH, checked, manuals_block, run, run_as_root

BUSY = "sh -c 'while :; do : $(:); done'"
ROUND = re.compile(r"^ *(\d+) +\S+ +(\d+) +(\d+) / *(\d+) +(\d+) / *(\d+)", re.MULTILINE)
TOOLS = ["pfmfs", "pfminfo", "pfmreport", "pfmrun", "pfmsuite"]

COMPLETE = """
. /usr/share/bash-completion/bash_completion
COMP_LINE=$1 COMP_POINT=${#1}; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
__load_completion "$1" && "_$1" "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" 2>/dev/null
printf '%s\\n' "${COMPREPLY[@]}"
"""


class Case(unittest.TestCase):
    maxDiff = None

    def project(self, files):
        folder = Path(run("mktemp", "-d", "-p", SCRATCH).strip())
        sources = {"monitor.c": (ROOT / "examples/monitor.c").read_text(), **files}
        for name, text in sources.items():
            run("mkdir", "-p", (folder / name).parent)
            run("tee", folder / name, stdin=text)
        return folder

    def assert_monitors(self, *command, **variables):
        """Two programs are sampled, and each buffer is emptied in each round before it is full."""
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
            self.skipTest("perf_event_paranoid denies perf_event to unprivileged users")
        job = ["-epage-faults", "-p10", "-r3", "-i100", BUSY, BUSY]
        output = run(*command, *job, PFMCOMPAT_MODE="relaxed", **variables)
        rounds = [[int(number) for number in row] for row in ROUND.findall(output)]
        self.assertEqual([row[0] for row in rounds], [1, 1, 2, 2, 3, 3], output)
        self.assertGreater(sum(row[1] for row in rounds), 0, output)
        for _, samples, *header in rounds:
            self.assertEqual(header, [samples, 128 + 40 * samples, 0, 128])
        self.assertNotIn("ld.so", output)

    def assert_serves_builds(self, **variables):
        for name, language, command in [
            ("Makefile", "make", "make"),
            ("CMakeLists.txt", "cmake", "cmake . && make"),
            ("meson.build", "meson", "meson setup build && ninja -C build && cp build/monitor ."),
        ]:
            folder = self.project({name: manuals_block(language)})
            run("sh", "-c", command, cwd=folder, **variables)
            self.assert_monitors(folder / "monitor", **variables)

    def assert_runs_an_old_binary(self, pfmrun, **variables):
        legacy = run("pkg-config", "--variable=legacy_prefix", "pfmcompat", **variables).strip()
        folder = self.project({})
        flags = ["-D_GNU_SOURCE", f"-I{legacy}/include", f"-L{legacy}/lib"]
        run("gcc", *flags, "monitor.c", "-lpfm", "-o", "old", cwd=folder)
        self.assertIn("libpfm.so.3 => not found", run("ldd", folder / "old"))
        self.assert_monitors(pfmrun, folder / "old")
        self.assertEqual(run(pfmrun, "cat", "/sys/kernel/perfmon/version"), "2.82\n")
        self.assertIn("pmu_desc", run(pfmrun, "ls", "/sys/kernel/perfmon").split())


class Clone(Case):
    def test_a_clone_with_no_optional_part_installs_under_any_prefix_and_uninstalls(self):
        prefix = builds.prefix()
        self.assertEqual(sorted(os.listdir(prefix / "bin")), ["pfminfo", "pfmrun", "pfmsuite"])
        notice = prefix / "share/doc/pfmcompat/LICENSE.libpfm4"
        self.assertIn("Hewlett-Packard", notice.read_text())
        paths = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
        with builds.hidden(builds.clone()):
            self.assert_serves_builds(**paths, LD_LIBRARY_PATH=prefix / "lib")
            self.assert_runs_an_old_binary(prefix / "bin/pfmrun", **paths)
            self.assertIn("libpfm-v2", run(prefix / "bin/pfmsuite", "--help"))
        run("ninja", "-C", "build", "uninstall", cwd=builds.clone())
        self.assertEqual([path for path in prefix.rglob("*") if not path.is_dir()], [])

    def test_a_meson_subproject_from_a_git_url(self):
        wrap = manuals_block("ini").replace("URL", builds.git_url())
        files = {"meson.build": manuals_block("meson"), "subprojects/pfmcompat.wrap": wrap}
        folder = self.project(files)
        options = ["-Dc_std=c11", "-Db_lto=true"]
        run("meson", "setup", "build", "--wrap-mode=forcefallback", *options, cwd=folder)
        notices = ["LICENSE", "LICENSE.intel-perfmon", "LICENSE.libpfm4"]
        shared = ["libpfmcompat.so", "libpfmcompat.so.1", "libpfmcompat.so.1.X"]
        for kind in "shared", "static":
            run("meson", "configure", "build", f"-Dpfmcompat:default_library={kind}", cwd=folder)
            run("ninja", "-C", "build", "monitor", cwd=folder)
            libraries = run("ldd", folder / "build/monitor")
            self.assertEqual("libpfmcompat.so" in libraries, kind == "shared", libraries)
            self.assert_monitors(folder / "build/monitor")
            self.assertEqual(self.installs(folder, kind), notices + shared * (kind == "shared"))
        run("meson", "configure", "build", "-Dpfmcompat:subproject_install=true", cwd=folder)
        everything = {"pfmrun", "pfmsuite", "pfmcompat.pc", "perfmon.h", "libpfm.a", "version"}
        self.assertEqual(everything - set(self.installs(folder, "all")), set())

    def installs(self, folder, name):
        run("meson", "install", "-C", "build", "--destdir", folder / name, cwd=folder)
        files = [path.name for path in (folder / name).rglob("*") if not path.is_dir()]
        return sorted(re.sub(r"\.so\.1\..*", ".so.1.X", file) for file in files)


class Debian(Case):
    def test_packages_from_the_tarball_are_lintian_clean(self):
        (changes,) = builds.package_source().parent.glob("*.changes")
        self.assertEqual(run("lintian", "--fail-on=error,warning", changes), "")

    def test_symbols_and_abi_are_as_recorded(self):
        if platform.machine() != "x86_64":
            self.skipTest("the ABI baseline is for x86-64 processors")
        source = builds.package_source()
        (library,) = source.glob("obj-*/libpfmcompat/libpfmcompat.so")
        run("scripts/abi", library, cwd=source)

    def test_packages_install_beside_libpfm4_work_and_purge(self):
        before = builds.installed_packages()
        if before & set(PACKAGES):
            self.skipTest("pfmcompat's packages are installed, and this test would remove them")
        self.assertIn("libpfm4-dev", before)
        packages = builds.package_files()
        try:
            run_as_root("dpkg", "--install", *packages)
            listing = checked(["dpkg", "--listfiles", *PACKAGES])
            paths = map(Path, re.findall(r"^/.*", listing, re.MULTILINE))
            files = [path for path in paths if not path.is_dir()]
            self.assertEqual([path for path in files if not path.exists()], [], "dangling links")
            for package in PACKAGES:
                self.assertIn(Path("/usr/share/doc", package, "README.md"), files)
            for page in re.findall(r"\]\((docs/[^)#]+)", (ROOT / "README.md").read_text()):
                self.assertIn(Path("/usr/share/doc/pfmcompat-tools", page), files)
            with builds.hidden(builds.package_source()):
                self.assert_serves_builds()
                self.assert_runs_an_old_binary("pfmrun")
                self.assert_libpfm4_is_unharmed()
                self.assert_completes()
        finally:
            run_as_root("dpkg", "--purge", *PACKAGES)
        self.assertEqual(builds.installed_packages() & set(PACKAGES), set())
        self.assertEqual([path for path in files if os.path.lexists(path)], [])

    def assert_libpfm4_is_unharmed(self):
        main = "int main(void) { return pfm_get_version() >> 16 != 4; }"
        folder = self.project({"new.c": f"#include <perfmon/pfmlib.h>\n{main}"})
        run("sh", "-c", "gcc new.c -lpfm && ./a.out", cwd=folder)

    def assert_completes(self):
        def offered(line):
            words = re.findall(r"[=:]|[^ =:]+", line) + [""] * line.endswith(" ")
            return sorted(run("bash", "-c", COMPLETE, "-", line, *words).split())

        for tool in TOOLS:
            described = re.findall(r"^ +-.*", run(tool, "--help"), re.MULTILINE)
            names = "\n".join(line.strip().split("  ")[0] for line in described)
            options = set(re.findall(r"--[\w-]+", names)) | {"--help", "--version"}
            self.assertEqual(offered(f"{tool} --"), sorted(options))
        for line, words in {
            "pfmrun --pmu n": ["nehalem"],
            "pfmrun --pmu=n": ["nehalem"],
            "pfmrun --map A=mem:0x10:w --rel": ["--relaxed"],
            "pfmrun --pmu core pfminfo e": ["events", "explain"],
            "pfmrun -- pfmfs --f": ["--foreground"],
            "pfminfo explain PAGE-F": ["page-faults"],
            "pfminfo --pmu core explain unhalted_core_c": ["UNHALTED_CORE_CYCLES"],
            "pfmsuite -j 2 libpfm-v2": ["libpfm-v2"],
        }.items():
            self.assertEqual(offered(line)[: len(words)], words, line)


# So that the packages and the scratch folder go on a timeout too.
signal.signal(signal.SIGTERM, signal.default_int_handler)
tap.main()
