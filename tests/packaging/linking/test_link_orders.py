"""The hooks are reached however a program is linked."""

import shutil
import sys

import rig
import tap
from rig import ARCHIVE, LEGACY, LIBRARIES, SHARED, linked_with

LIBRARY = linked_with(LIBRARIES, "pfmcompat")
DROP_IN = linked_with(LEGACY / "lib", "pfm")
HARDENED = ["-fno-plt", "-Wl,-z,relro,-z,now"]

PYTHON_CLIENT = """
import ctypes, struct, sys
if sys.argv[2] == "before":
    import mmap
library = ctypes.CDLL(sys.argv[1])
import mmap
print(open("/sys/kernel/perfmon/version").read(), end="")
context, size = bytes(64), struct.pack("Q56x", 8192)
fd = library.pfm_create_context(context, b"default", size, ctypes.c_size_t(64))
print(struct.unpack_from("Q", mmap.mmap(fd, 8192, mmap.MAP_PRIVATE, mmap.PROT_READ), 24)[0])
"""

HOST = """
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    void *plugin = argv[2][0] == 'n' ? dlmopen(LM_ID_NEWLM, argv[1], RTLD_LAZY)
                                     : dlopen(argv[1], RTLD_LAZY | RTLD_DEEPBIND);
    if (plugin == NULL)
        return fputs(dlerror(), stderr), 1;
    return ((int (*)(void))dlsym(plugin, "run"))();
}
"""


class LinkOrders(rig.Rig):
    def probe(self, *words, compiler=rig.CC, **variables):
        program = self.build("probe", "linked.c", "probe.c", *words, compiler=compiler)
        return self.run_quietly(program, **variables)

    def probe_through(self, *words):
        middle = self.build_library("libmiddle.so", "middle.c", *words)
        self.probe("-DCREATE=middle_create", middle)

    def load(self, library, creator="pfm_create_context", scope="local", **variables):
        loader = self.build("loader", "loader.c", "probe.c")
        return self.run_quietly(loader, library, creator, scope, **variables)

    def test_shared_library(self):
        self.probe(*LIBRARY)

    def test_dropped_in_under_a_binary_linked_with_another_libpfm(self):
        other = self.source("other.c", "int pfm_create_context(void) { return -1; }")
        old = self.build_library("libold.so", other, "-Wl,-soname,libpfm.so.3")
        self.probe(old, LD_LIBRARY_PATH=str(LEGACY / "lib"))

    def test_archive(self):
        self.probe(ARCHIVE)

    def test_archive_after_libc(self):
        self.probe("-lc", ARCHIVE)

    def test_fully_static(self):
        self.probe("-static", LEGACY / "lib/libpfm.a")

    def test_fully_static_after_libc(self):
        self.probe("-static", "-lc", ARCHIVE)

    def test_fully_static_and_fortified(self):
        self.probe("-static", "-O2", "-D_FORTIFY_SOURCE=2", ARCHIVE)

    def test_static_pie(self):
        self.probe("-static-pie", "-fPIE", ARCHIVE)

    def test_archive_inside_a_library(self):
        self.probe_through(ARCHIVE)

    def test_archive_hidden_inside_a_library(self):
        self.probe_through(ARCHIVE, "-Wl,--exclude-libs,ALL")

    def test_after_libc(self):
        self.probe("-lc", *LIBRARY)

    def test_after_libc_with_full_relro_and_no_plt(self):
        self.probe(*HARDENED, "-lc", *LIBRARY)

    def test_after_libc_without_pie(self):
        self.probe("-fno-pie", "-no-pie", "-lc", *LIBRARY)

    def test_behind_another_library(self):
        self.probe_through(*DROP_IN)

    def test_large_file_and_fortified_names(self):
        for order in [], ["-lc"]:
            self.probe("-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64", *order, *LIBRARY)

    def test_dlopen_local(self):
        self.load(SHARED)

    def test_dlopen_global(self):
        self.load(SHARED, scope="global")

    def test_dlopen_and_dlclose_of_a_library_with_the_archive_inside(self):
        self.load(self.build_library("libmiddle.so", "middle.c", ARCHIVE), "middle_create")

    def plugin(self, how, plugin_words, host_words):
        plugin = self.build_library("plugin.so", "-Dmain=run", "linked.c", "probe.c", *plugin_words)
        self.run_quietly(self.build("host", self.source("host.c", HOST), *host_words), plugin, how)

    def test_a_plugin_with_the_library_opened_with_deepbind_or_dlmopen(self):
        for how in "deepbind", "namespace":
            for words in DROP_IN, ["-lc", *DROP_IN], [ARCHIVE]:
                self.plugin(how, words, [])

    def test_a_plugin_opened_with_deepbind_that_finds_libc_before_its_hosts_library(self):
        for words in [], ["-lc", *LIBRARY]:
            self.plugin("deepbind", ["-DCREATE_FIRST", *words], LIBRARY)

    def test_python_with_mmap_imported_before_and_after(self):
        for when in "before", "after":
            output = self.run_quietly(sys.executable, "-c", PYTHON_CLIENT, SHARED, when)
            self.assertEqual(output, "2.82\n8192\n")

    def test_another_interposer_is_called_wherever_it_stands(self):
        other = self.build_library("libother.so", "interposer.c", "-Wl,--hash-style=sysv")
        for output in (
            self.probe(other, *LIBRARY),
            self.probe(*LIBRARY, other),
            self.probe(other, "-lc", *LIBRARY),
            self.probe(ARCHIVE, LD_PRELOAD=str(other)),
            self.load(SHARED, LD_PRELOAD=str(other)),
        ):
            self.assertEqual(sorted(output.split()), ["close", "fopen", "mmap", "waitpid"])

    def sanitized(self, compiler, sanitizer):
        if shutil.which(compiler) is None:
            self.skipTest(f"needs {compiler}")
        for library in LIBRARY, [ARCHIVE]:
            program = self.build(
                "probe", f"-fsanitize={sanitizer}", "linked.c", "probe.c", *library,
                compiler=[compiler],
            )  # fmt: skip
            # Older sanitizers cannot place their shadow under today's address randomisation.
            self.run_quietly("setarch", "--addr-no-randomize", program)

    def test_address_sanitizer_of_gcc(self):
        self.sanitized("gcc", "address")

    def test_address_sanitizer_of_clang(self):
        self.sanitized("clang", "address")

    def test_thread_sanitizer_of_gcc(self):
        self.sanitized("gcc", "thread")

    def test_thread_sanitizer_of_clang(self):
        self.sanitized("clang", "thread")


tap.main()
