"""What a built program says about itself and the machines that can run it."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# Of those that every manylinux system has, the ones that a Rust program uses.
MANYLINUX_LIBRARY = re.compile(
    r"(lib(c|m|dl|rt|pthread|util|gcc_s)|ld-linux.*)\.so\.\d"
)
# The oldest that Rust supports.
OLDEST_GLIBC = 17
GLIBC_WITH_RELR = 36


@dataclass(frozen=True)
class Platform:
    wheel_tag: str
    # These three are in npm's words.
    os: str
    cpu: str
    libc: str | None = None


def version(program: Path) -> str:
    return output(program, "--version").split()[1]


def platform(program: Path) -> Platform:
    return macos(program) if sys.platform == "darwin" else linux(program)


def linux(program: Path) -> Platform:
    elf = output("readelf", "--file-header", "--dynamic", "--version-info", program)
    machine, cpu = {"X86-64": ("x86_64", "x64"), "AArch64": ("aarch64", "arm64")}[
        re.findall(r"Machine:.* (\S+)", elf)[0]
    ]
    libraries = re.findall(r"\(NEEDED\).*\[(.*)\]", elf)
    for library in libraries:
        if not MANYLINUX_LIBRARY.fullmatch(library):
            sys.exit(f"{program} needs {library}, which a manylinux wheel may not")
    glibc = max([OLDEST_GLIBC, *map(int, re.findall(r"Name: GLIBC_2\.(\d+)", elf))])
    if not libraries:
        tag = f"manylinux_2_{glibc}_{machine}.musllinux_1_1_{machine}"
        return Platform(tag, "linux", cpu)
    if "(RELR)" in elf:
        glibc = max(glibc, GLIBC_WITH_RELR)
    return Platform(f"manylinux_2_{glibc}_{machine}", "linux", cpu, "glibc")


def macos(program: Path) -> Platform:
    machine = output("lipo", "-archs", program).strip()
    oldest = r"(?:minos|LC_VERSION_MIN_MACOSX\s+cmdsize \d+\s+version) (\d+)\.(\d+)"
    major, minor = map(int, re.findall(oldest, output("otool", "-l", program))[0])
    # From macOS 11 on, installers know only whole versions.
    if major >= 11 and minor:
        major, minor = major + 1, 0
    cpu = {"x86_64": "x64", "arm64": "arm64"}[machine]
    return Platform(f"macosx_{major}_{minor}_{machine}", "darwin", cpu)


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, env=os.environ | {"LC_ALL": "C"}, text=True)
