"""Four MPI ranks each get their own exact counts and samples, with no network but loopback."""

import os
import shutil
import sys

import tap
from launching import PFMRUN, WATCH, Case, run

EXPECTED = [f"rank {n}: {250 * (n + 1)} writes, {25 * (n + 1)} samples" for n in range(4)]

# Brings the loopback interface up (SIOCSIFFLAGS, IFF_UP), and runs its arguments.
WITH_LOOPBACK = """import fcntl, os, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))
os.execvp(sys.argv[1], sys.argv[1:])"""
AS_USER = [] if os.geteuid() == 0 else ["--map-root-user"]
ISOLATED = ["unshare", "--net", *AS_USER, sys.executable, "-c", WITH_LOOPBACK]
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_plm_rsh_agent": "false",
}


class Ranks(Case):
    def setUp(self):
        if shutil.which("mpirun") is None:
            self.skipTest("MPI is not installed")
        if run(*ISOLATED, "true").returncode != 0:
            self.skipTest("no network namespace can be made, to keep MPI on loopback")

    def check(self, *command, env=None):
        output = self.succeeds(run(*ISOLATED, *command, env=OPEN_MPI | (env or {})))
        self.assertEqual([line for line in output.splitlines() if "rank" in line], EXPECTED)

    def test_relinked(self):
        program = self.program("mpi-relinked")
        self.check("mpirun", "-n", 4, program, env={"PFMCOMPAT_MAP": WATCH})

    def test_unchanged_with_pfmrun_inside_or_outside(self):
        program = self.program("mpi-inside")
        self.check("mpirun", "-n", 4, PFMRUN, "--map", WATCH, program)
        self.check(PFMRUN, "--map", WATCH, "mpirun", "-n", 4, program)


tap.main()
