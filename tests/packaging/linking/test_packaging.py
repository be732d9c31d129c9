"""What the libraries export, what is installed, and what old sources need from the headers."""

import os
import re
import shutil

import rig
import tap
from rig import ARCHIVE, BUILD, LEGACY, LIBRARIES, SHARED, linked_with

DROP_IN = LEGACY / "lib/libpfm.so.3"
HEADERS = sorted(path.name for path in (LEGACY / "include/perfmon").iterdir())
INCLUDE_ALL = "".join(f"#include <perfmon/{name}>\n" for name in HEADERS)

OLD_SOURCE = """
#include <sys/wait.h>
#include <signal.h>
#include <perfmon/perfmon.h>
#include <perfmon/pfmlib.h>
#include "../lib/pfmlib_pentium4_priv.h"

extern pentium4_event_t pentium4_events[];
static volatile int sender;

static void handler(int n, struct siginfo *info, void *context) { sender = info->si_uid + n; }

int main(void)
{
    struct rusage usage;
    struct sigaction action = {0};
    os_err_t (*restart)(int) = pfm_restart;

    action.sa_handler = (void (*)(int))(void (*)(void))handler;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
    getrusage(RUSAGE_SELF, &usage);
    return restart == NULL || sender != UID + SIGUSR1 || PFM_BPL * PFM_PMD_BV != PFM_ARCH_MAX_PMDS;
}
"""

# Each prints its library's major version. libpfm4 is declared by hand: its header has our name.
OLD_USER = """
#include <perfmon/pfmlib.h>
int old_user(void)
{
    unsigned version = 0, event;
    if (pfm_initialize() != 0 || pfm_find_event("RETIRED_INSTRUCTIONS", &event) != 0)
        return -1;
    return pfm_get_version(&version) == 0 ? (int)(version >> 16) : -2;
}
"""
NEW_USER = """
int pfm_initialize(void), pfm_get_version(void), pfm_find_event(const char *);
int new_user(void)
{
    if (pfm_initialize() != 0 || pfm_find_event("perf::PERF_COUNT_SW_TASK_CLOCK") < 0)
        return -1;
    return pfm_get_version() >> 16;
}
"""
BOTH_USERS = """
#include <stdio.h>
int old_user(void), new_user(void);
int main(void)
{
    for (int i = 0; i < 2; i++)
        printf("%d %d ", old_user(), new_user());
}
"""

# libpfm's Python bindings key their typemaps on these return types and parameter names.
SWIG_INTERFACE = """
%module bindings
%include <stdint.i>
%typemap(out) os_err_t "checks_errno_of_$symname";
%typemap(out) pfm_err_t "checks_result_of_$symname";
%typemap(in) (char *name, size_t maxlen), (char *name, int maxlen) "takes_name_from_$symname";
%include <perfmon/perfmon.h>
%include <perfmon/pfmlib.h>
"""


class Packaging(rig.Rig):
    def exports(self, library):
        table = "--extern-only" if library.suffix == ".a" else "--dynamic"
        listing = self.run_quietly("nm", table, "--defined-only", "--format=posix", library)
        return {line.split()[0] for line in listing.splitlines() if not line.endswith(":")}

    def test_every_library_exports_the_version_script_unversioned_and_no_more(self):
        listed = set(re.findall(r"(\w+);", (LIBRARIES / "exports.map").read_text()))
        self.assertLess({"pfm_restart", "mmap64", "fopen"}, listed)
        for library in SHARED, DROP_IN, ARCHIVE, LEGACY / "lib/libpfm.a":
            self.assertEqual(self.exports(library), listed, library)

    def test_every_declared_function_is_exported(self):
        source = self.source("all.c", INCLUDE_ALL)
        text = self.run_quietly(*rig.CC, "-E", "-P", f"-I{LEGACY}/include", source)
        declared = set(re.findall(r"^(?!static)\w[\w *]*\b(pfmc?_\w+)\(", text, re.MULTILINE))
        self.assertLess({"pfm_strerror", "pfm_create", "pfmc_buffer"}, declared)
        self.assertEqual(declared - self.exports(SHARED), set())

    def test_drop_in_has_the_old_name_and_needs_libc_alone(self):
        dynamic = self.run_quietly("readelf", "--dynamic", DROP_IN)
        self.assertRegex(dynamic, r"SONAME.*\[libpfm\.so\.3\]")
        needed = re.findall(r"NEEDED.*\[(.*)\]", dynamic)
        self.assertEqual([name for name in needed if not name.startswith("ld-")], ["libc.so.6"])

    def test_no_library_looks_for_anything_in_the_build_directory(self):
        for library in SHARED, DROP_IN, ARCHIVE, LEGACY / "lib/libpfm.a":
            self.run_quietly("objcopy", "--strip-debug", library, "stripped")
            content = (self.scratch / "stripped").read_bytes()
            self.assertTrue(b"pfmcompat/sysfs" in content, library)
            self.assertFalse(bytes(BUILD / "libpfmcompat") in content, library)

    def test_archive_can_be_unpacked_into_another_as_papi_does(self):
        self.run_quietly("ar", "x", LEGACY / "lib/libpfm.a")
        self.assertEqual(os.listdir(self.scratch), ["pfmcompat.o"])
        self.run_quietly("ar", "rcs", "libpapi.a", "pfmcompat.o")
        self.run_quietly(self.build("probe", "linked.c", "probe.c", "libpapi.a"))

    def test_old_source_compiles_unedited(self):
        source = self.source("old.c", OLD_SOURCE)
        flags = ["-Wall", "-Werror", f"-DUID={os.getuid()}"]
        self.run_quietly(self.build("old", *flags, source, ARCHIVE))

    def test_swig_finds_every_error_and_name_buffer_in_the_headers(self):
        if shutil.which("swig") is None:
            self.skipTest("needs swig")
        interface = self.source("bindings.i", SWIG_INTERFACE)
        self.run_quietly("swig", "-python", f"-I{LEGACY}/include", interface)
        wrapper = (self.scratch / "bindings_wrap.c").read_text()
        calls = (LEGACY / "include/perfmon/perfmon.h").read_text()
        for name in re.findall(r"^\w[\w ]* (pfm_\w+)\(", calls, re.MULTILINE):
            self.assertIn(f"checks_errno_of_{name}", wrapper)
        self.assertIn("checks_errno_of_pfm_load_context", wrapper)
        self.assertIn("checks_result_of_pfm_dispatch_events", wrapper)
        for what in "pmu_name", "pmu_name_bytype", "event_name", "full_event_name", "event_mask_name":
            self.assertRegex(wrapper, rf"takes_name_from_pfm_get_{what}\b")

    def test_libpfm4_in_the_same_process_whichever_comes_first(self):
        drop_in = linked_with(LEGACY / "lib", "pfm")
        old_user = self.source("old.c", OLD_USER)
        old = self.build_library("libold.so", old_user, *drop_in)
        new = self.build_library("libnew.so", self.source("new.c", NEW_USER), "-l:libpfm.so.4")
        main = self.source("main.c", BOTH_USERS)
        for order in [old, new], [new, old], [old_user, ARCHIVE, new]:
            self.assertEqual(self.run_quietly(self.build("both", main, *order)), "3 4 3 4 ")

    def test_installed_tree_serves_pkg_config_and_old_build_systems(self):
        root = self.scratch / "root"
        install = ["meson", "install", "-C", BUILD, "--no-rebuild", "--quiet", "--destdir", root]
        self.run_quietly(*install)
        (module,) = root.rglob("pfmcompat.pc")
        libdir = module.parent.parent

        def pkg_config(*flags):
            paths = {"PKG_CONFIG_PATH": str(module.parent), "PKG_CONFIG_SYSROOT_DIR": str(root)}
            return self.run_quietly("pkg-config", *flags, "pfmcompat", **paths).split()

        for static in [], ["-static"]:
            flags = pkg_config("--cflags", "--libs", *(f"-{flag}" for flag in static))
            program = self.build("probe", "linked.c", "probe.c", *static, *flags, include=root)
            self.run_quietly(program, LD_LIBRARY_PATH=str(libdir))

        prefix = libdir / "pfmcompat/legacy"
        (variable,) = pkg_config("--variable=legacy_prefix")
        self.assertTrue(str(prefix).endswith(variable), variable)
        self.assertEqual(sorted(os.listdir(prefix / "include/perfmon")), HEADERS)
        for library in linked_with(prefix / "lib", "pfm"), [prefix / "lib/libpfm.a"]:
            program = self.build("old", "linked.c", "probe.c", *library, include=prefix / "include")
            self.run_quietly(program)
        self.assertTrue((libdir / "pfmcompat/sysfs/amd64/formats/default").is_dir())

        # Where libpfm4 puts its files.
        self.assertEqual(list(libdir.glob("libpfm.*")), [])
        self.assertEqual(list(root.rglob("include/perfmon")), [prefix / "include/perfmon"])


tap.main()
