"""Keeps what the lab fetches and builds, for every checkout and build directory to share."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

LAB = Path(__file__).resolve().parent
SOURCE = LAB.parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pfmcompat"


class Unavailable(Exception):
    """This machine cannot run the lab."""


@contextmanager
def locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def install(package_list: str) -> None:
    """Installs what is missing of one of the lists in scripts/setup.sh."""
    script = f'. scripts/setup.sh && install_packages "${{{package_list}[@]}}"'
    with locked(CACHE / "packages.lock"):
        if subprocess.run(["bash", "-c", script], cwd=SOURCE, check=False).returncode != 0:
            raise Unavailable("its packages could not be installed")


def cached(name: str, recipe: Path, inputs: list[Path], *arguments: str) -> Path:
    """Gives the folder that the recipe makes, and runs the recipe first if its inputs are new.

    The recipe starts in an empty directory and fills out/ there. Its first argument is the place
    that out/ will be moved to, whole or not at all.
    """
    digest = hashlib.sha256(repr(arguments).encode())
    for file in [recipe, *inputs]:
        digest.update(file.read_bytes())
    folder = CACHE / f"{name}-{digest.hexdigest()[:12]}"
    if folder.is_dir():
        return folder
    work, log = CACHE / f"{name}.work", CACHE / f"{name}.log"
    print(f"# preparing {folder}, once; the progress is in {log}", file=sys.stderr)
    with locked(CACHE / f"{name}.lock"):
        if folder.is_dir():
            return folder
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        with log.open("w") as output:
            status = subprocess.call(
                [recipe, folder, *arguments],
                cwd=work,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                umask=0o022,
            )
        if status != 0:
            last = log.read_text(errors="replace").strip().rpartition("\n")[2]
            sys.exit(f"{recipe.relative_to(SOURCE)} failed: {last} (see {log})")
        (work / "out").rename(folder)
        shutil.rmtree(work)
    return folder
