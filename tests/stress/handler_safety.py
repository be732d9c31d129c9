"""Follows the library's machine code from all that a signal handler may call, down to libc.

A function reaches whatever it calls or takes the address of, and a table reaches its entries.
"""

import bisect
import collections
import re
import subprocess
import sys

LIBRARY = sys.argv[1]

ROOTS = """
    pfm_write_pmcs pfm_write_pmds pfm_read_pmds pfm_load_context pfm_start pfm_stop pfm_restart
    pfm_create_evtsets pfm_getinfo_evtsets pfm_delete_evtsets pfm_unload_context
    pfm_write pfm_read pfm_attach pfm_set_state pfm_create_sets pfm_getinfo_sets
    pfmc_reset pfmc_drain pfmc_set_buffer pfmc_buffer pfmc_last_error
    close close_range closefrom dup2 dup3 mmap wait waitpid waitid wait3 wait4 wrapper
    collect_in_handler sigaction signal ptrace
""".split()

# The tables of calls lead here too, but only for a creation, or for an event named through pfmfs.
# The one call that starts the service thread is documented as unsafe. The host is probed once, by the first creation.
NOT_FOR_HANDLERS = """
    settings_load engine_create engine_available patch_all pmu_encode_event start_thread host
""".split()

IN_SIGNAL_SAFETY_7 = """
    clock_gettime getpid geteuid getuid memchr memcmp memcpy memmove memset pthread_sigmask
    sigaction sigaddset sigdelset sigemptyset sigfillset sigismember stpcpy strchr strcmp strcpy
    strcspn strlen strncmp strnlen strrchr strspn strstr
""".split()
# Not in POSIX's list: bare system calls, and reads of constant or thread-local data.
# pthread_setspecific is called only with a key that is low enough to need no allocation.
SAFE_IN_GLIBC = """
    syscall gettid getrlimit getrlimit64 getauxval strerrorname_np pthread_setcanceltype bcmp
    __clone __sigaction ssignal pthread_setspecific
    __close __dup2 __wait __waitpid __errno_location __stack_chk_fail
    strcasecmp strncasecmp __memcpy_chk __memmove_chk __memset_chk
""".split()


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class Graph:
    """Nodes are the addresses of the library's symbols, and the names of its imports."""

    def __init__(self):
        self.names, self.ends, self.slots = {}, {}, {}
        self.addresses = collections.defaultdict(list)
        self.edges = collections.defaultdict(set)
        symbols = output_of("nm", "-S", "--defined-only", LIBRARY)
        for start, size, name in re.findall(r"^(\w+) (\w+) [tTdDrRWV] (\S+)$", symbols, re.M):
            self.names[int(start, 16)] = name
            self.ends[int(start, 16)] = int(start, 16) + int(size, 16)
            self.addresses[name].append(int(start, 16))
        self.starts = sorted(self.names)
        self.read_tables()
        self.read_code()

    def owner(self, address):
        start = self.starts[bisect.bisect_right(self.starts, address) - 1]
        return start if start <= address < self.ends[start] else None

    def read_tables(self):
        for at, target in re.findall(r"^(\w+) R_\w+ +(\S+)$", output_of("objdump", "-R", LIBRARY), re.M):
            name = re.split("[@+]", target)[0]
            if name == "*ABS*":
                node = self.owner(int(target.partition("+")[2] or "0", 16))
            else:
                node = self.addresses.get(name, [name])[0]
            self.slots[int(at, 16)] = node
            self.edges[self.owner(int(at, 16))].add(node)

    def read_code(self):
        code = output_of("objdump", "-d", "--no-show-raw-insn", LIBRARY)
        for at, to, label in re.findall(r"^ *(\w+):.*\b([0-9a-f]+) <(\S+)>$", code, re.M):
            if label.endswith("@plt"):
                node = self.addresses.get(label[:-4], [label[:-4]])[0]
            else:
                node = self.owner(int(to, 16)) or self.slots.get(int(to, 16))
            self.edges[self.owner(int(at, 16))].add(node)

    def imports_reached(self, roots, barred):
        """Gives a path to each."""
        paths = {self.addresses[root][0]: root for root in roots}
        queue = collections.deque(paths)
        while queue:
            node = queue.popleft()
            for following in self.edges[node] - paths.keys() - {None}:
                name = self.names.get(following, following)
                if name not in barred:
                    paths[following] = f"{paths[node]} > {name}"
                    queue.append(following)
        return {node: path for node, path in paths.items() if isinstance(node, str)}


def report(number, name, problems):
    print(f"{'not ok' if problems else 'ok'} {number} - {name}")
    for problem in problems:
        print(f"#   {problem}")
    return bool(problems)


graph = Graph()
by_handlers = graph.imports_reached(ROOTS, NOT_FOR_HANDLERS)
# A creation reaches patch_all through a callback, which the search cannot follow.
by_anyone = graph.imports_reached([*ROOTS, "patch_all"], set())
unsafe = by_handlers.keys() - {*IN_SIGNAL_SAFETY_7, *SAFE_IN_GLIBC}
print("1..2")
print(f"# figure: handlers reach {len(by_handlers)} functions of libc: {' '.join(sorted(by_handlers))}")
failed = report(1, "handlers_reach_only_safe_functions", [by_handlers[name] for name in unsafe])
failed |= report(
    2,
    "the_search_finds_what_creation_uses",
    sorted({"calloc", "pthread_create", "dl_iterate_phdr"} - by_anyone.keys()),
)
sys.exit(failed)
