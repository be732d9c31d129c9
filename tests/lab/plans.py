"""The machines that the lab boots when it is given none, and the tests for each.

A test is named as on the command line: one of meson's tests or suites, and after a colon its cases.
"""

from guest import Machine
from x86 import CPUS

Plan = list[tuple[Machine, list[str]]]

FRONTENDS = ["relinked", "dropin", "preload", "static", "i386"]
SUITES = ["hardware", "conformance-*"]
RDPMC = ["rdpmc", "rdpmc-late"]
PFMFS = ["pfmfs-ctl", "pfmfs-sampling"]
TWO_CPUS = [
    "hybrid",
    "hardware-relinked:random_periods",
    "conformance-relinked:rule_096,rule_097",
    "oracle-relinked:cpu",
]


def conformance(*whole: str) -> list[str]:
    """Every case for these frontends, and the numbered rules for the others.

    The cases count software events, so the CPU matters less to them than the frontend does.
    """
    return [f"conformance-{name}{'' if name in whole else ':rule_'}" for name in FRONTENDS]


# The longest come first, so that no core waits at the end.
CI: Plan = [
    (Machine("zen2"), ["hardware", *conformance("relinked", "static"), *PFMFS, "oracle"]),
    (Machine("skylake"), ["hardware", *conformance("preload", "i386"), *RDPMC, *PFMFS]),
    (Machine("alderlake", smp=2), TWO_CPUS),
    (Machine("alderlake", smp=2, append=("maxcpus=1",)), ["pfminfo-check"]),
    (Machine("sapphirerapids"), ["hardware-library:a_sum,total_counts"]),
    (Machine("zen2", precise=True), ["precise"]),
    (Machine("zen3", kernel="6.12", precise=True), ["old-sampling"]),
    (Machine("skylake", precise=True), ["precise", "old-sampling"]),
    (Machine("arm64"), ["hardware-relinked", "hardware-self-read"]),
]

EVERYTHING: Plan = [
    (Machine("zen2"), [*SUITES, *PFMFS, "oracle"]),
    (Machine("skylake"), [*SUITES, *RDPMC, *PFMFS]),
    *CI[2:-1],
    (Machine("arm64"), ["hardware-*", "pfminfo-self-check", "conformance-*"]),  # it has no Python
    (Machine("zen4", kernel="6.12"), [*SUITES, "oracle"]),
    (Machine("sapphirerapids", kernel="6.12"), [*SUITES, "oracle"]),
    (Machine("alderlake", smp=2, kernel="6.12"), [*TWO_CPUS, "hardware"]),
    (Machine("zen4", kernel="6.12", precise=True), ["precise", "old-sampling"]),
    (Machine("sapphirerapids", kernel="6.12", precise=True), ["precise", "old-sampling"]),
    (Machine("alderlake", smp=2, kernel="6.12", precise=True), ["precise"]),
    *((Machine(cpu), ["hardware"]) for cpu in CPUS if cpu not in ("zen2", "skylake", "alderlake")),
    *((Machine(cpu, watchdog=False), ["hardware"]) for cpu in ("opteron", "skylake")),
    *((Machine(cpu, skid=40), ["hardware"]) for cpu in ("zen2", "skylake")),
]
