"""Installs programs that the tests and the linters run, from conda-forge, and links them in FOLDER/programs."""

import asyncio
import os
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve

# Scripts in the sandbox are compared with the first six, so their versions matter.
PACKAGES = {
    "jq=1.6": ["jq"],
    "bc=1.07.1": ["bc"],
    "ripgrep=13.0.0": ["rg"],
    "vim=9": ["xxd"],
    "gettext=0.21.1": ["envsubst"],
    "util-linux=2.39": ["column", "prlimit"],
    "actionlint=1.7": ["actionlint"],
    "bubblewrap=0.11": ["bwrap"],
    "cargo-deny=0.19": ["cargo-deny"],
    "go-nocgo=1.26": ["go", "gofmt"],
    "openssl=3": ["openssl"],
    "oras=1.2": ["oras"],
    "procps-ng=4": ["ps", "pgrep"],
    "socat=1.8": ["socat"],
    "tmux=3": ["tmux"],
}


async def main(folder: Path) -> None:
    records = await solve(
        ["conda-forge"], list(PACKAGES), virtual_packages=VirtualPackage.detect()
    )
    await install(
        records,
        folder / "conda",
        cache_dir=folder / "conda-packages",
        show_progress=False,
    )
    for programs in PACKAGES.values():
        for program in programs:
            (folder / "programs" / program).symlink_to(Path("../conda/bin", program))


asyncio.run(main(Path(sys.argv[1])))
# rattler's threads are still running, and now and then crash an interpreter that shuts down under them.
os._exit(0)
