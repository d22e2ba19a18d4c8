"""Installs each package as its user would, from the files alone."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Installed:
    # What the user has on `PATH`.
    command: Path
    # A command line that prints the program which the client finds, after a call to it.
    client: list[str | Path] | None = None


PYTHON_CLIENT = """
import asyncio, hookcell
async def main():
    async with hookcell.serve() as host:
        await host.check()
    print(hookcell.find_program())
asyncio.run(main())
"""
NODE_CLIENT = """
import { findProgram, serve } from "hookcell";
const host = serve();
await host.check();
await host.close();
console.log(findProgram());
"""


def archive(packages: Path, folder: Path) -> Installed:
    [tarball] = packages.glob("*.tar.gz")
    run("tar", "-xzf", tarball, "-C", folder)
    [program] = folder.glob("*/bin/hookcell")
    (folder / "hookcell").symlink_to(program)
    return Installed(folder / "hookcell")


def pip(packages: Path, folder: Path) -> Installed:
    [wheel] = packages.glob("*.whl")
    run(sys.executable, "-m", "venv", folder)
    python = folder / "bin/python"
    run(python, "-m", "pip", "--isolated", "install", "--quiet", "--no-index", wheel)
    return Installed(folder / "bin/hookcell", [python, "-c", PYTHON_CLIENT])


def npm(packages: Path, folder: Path) -> Installed:
    npm_install(packages, folder)
    (folder / "client.mjs").write_text(NODE_CLIENT)
    node = subprocess.check_output(["node", "-p", "process.execPath"], text=True)
    command = folder / "node_modules/.bin/hookcell"
    return Installed(command, [node.strip(), folder / "client.mjs"])


def npm_global(packages: Path, folder: Path) -> Installed:
    npm_install(packages, folder, "--global")
    return Installed(folder / "bin/hookcell")


def npm_install(packages: Path, folder: Path, *flags: str) -> None:
    flags += ("--silent", "--offline", "--ignore-scripts", f"--cache={folder}/cache")
    run("npm", "install", *flags, f"--prefix={folder}", *packages.glob("*.tgz"))


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


ALL = [archive, pip, npm, npm_global]
