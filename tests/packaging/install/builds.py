"""The working tree, built and installed outside the checkout by a user with no privilege."""

import atexit
import functools
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PACKAGES = ["libpfmcompat1", "libpfmcompat-dev", "pfmcompat-tools", "pfmfs"]
NOBODY = 65534
IS_ROOT = os.geteuid() == 0

SCRATCH = Path(tempfile.mkdtemp(prefix="pfmcompat-install-", dir="/tmp"))
atexit.register(shutil.rmtree, SCRATCH)
if IS_ROOT:
    os.chown(SCRATCH, NOBODY, NOBODY)

ENVIRONMENT = {
    "PATH": "/usr/bin:/bin",
    "HOME": str(SCRATCH),
    "LC_ALL": "C.UTF-8",
    "CC": "gcc",
    "PFMCOMPAT_FS_SOCKET": "off",
}


def checked(command, **options):
    words = [str(word) for word in command]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    result = subprocess.run(words, timeout=900, **output, **options)
    if result.returncode != 0:
        raise AssertionError(f"{words}: status {result.returncode}\n{result.stdout[-6000:]}")
    return result.stdout


def run(*command, cwd=SCRATCH, stdin="", **variables):
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if IS_ROOT else {}
    environment = {**ENVIRONMENT, **{name: str(value) for name, value in variables.items()}}
    return checked(command, cwd=cwd, env=environment, input=stdin, **user)


def run_as_root(*command):
    return checked(command if IS_ROOT else ["sudo", *command])


def once(function):
    """Each later case that needs a build gets its result, or its failure."""

    @functools.cache
    def outcome():
        try:
            return function()
        except AssertionError as failure:
            return failure

    def shared():
        if isinstance(outcome(), AssertionError):
            raise outcome()
        return outcome()

    return shared


def manuals_block(language):
    return (ROOT / "docs/installing.md").read_text().split(f"```{language}\n")[1].split("```")[0]


@once
def git_url():
    """Of a repository with the working tree as it is, whether committed or not."""
    origin = SCRATCH / "origin.git"
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    git = ["git", *identity, f"--git-dir={origin}", f"--work-tree={ROOT}"]
    checked(["git", "init", "--bare", origin], env=ENVIRONMENT)
    checked([*git, "add", "--all"], cwd=ROOT, env=ENVIRONMENT)
    checked([*git, "commit", "--message=Snapshot"], cwd=ROOT, env=ENVIRONMENT)
    if IS_ROOT:
        checked(["chown", "-R", f"{NOBODY}:{NOBODY}", origin])
    return origin.as_uri()


@once
def clone():
    run("git", "clone", git_url(), "clone")
    options = [f"--prefix={SCRATCH}/prefix", "--libdir=lib", "--auto-features=disabled"]
    run("meson", "setup", "build", *options, "-Doptimization=0", cwd=SCRATCH / "clone")
    return SCRATCH / "clone"


@once
def prefix():
    run("meson", "install", "-C", "build", cwd=clone())
    return SCRATCH / "prefix"


@contextmanager
def hidden(directory):
    aside = directory.rename(directory.with_name("aside"))
    try:
        yield
    finally:
        aside.rename(directory)


@once
def package_source():
    """Unpacked from a `meson dist` tarball, with the packages built beside it."""
    run("meson", "dist", "-C", "build", "--no-tests", "--formats=gztar", cwd=clone())
    (tarball,) = (clone() / "build/meson-dist").glob("*.tar.gz")
    run("mkdir", "debian")
    run("tar", "-xf", tarball, "-C", "debian")
    (source,) = (SCRATCH / "debian").iterdir()
    run("dpkg-buildpackage", "--no-sign", "-z1", cwd=source, DPKG_DEB_COMPRESSOR_LEVEL=0)
    return source


def package_files():
    return [next(package_source().parent.glob(f"{name}_*.deb")) for name in PACKAGES]


def installed_packages():
    listing = checked(["dpkg-query", "-W", "-f", "${Package} ${db:Status-Status}\n"])
    return set(re.findall(r"^(\S+) (?!not-installed)", listing, re.MULTILINE))
