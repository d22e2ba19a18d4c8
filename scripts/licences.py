"""Prints THIRD-PARTY-LICENCES for a release package: `licences.py HOST-TRIPLE`.

Every text is read from an installed package, so this runs in the environment
that has the runtimes' requirements. `scripts/package` sees to that.
"""

import functools
import html
import importlib.metadata
import json
import os
import platform
import re
import subprocess
import sys
import sysconfig
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RUNTIMES = ROOT / "host/sandbox/runtimes"
LICENCE_FILE = re.compile(
    r"((un)?licen[cs]e|copying|copyright|notice)([-_].*|\.md|\.txt)?", re.IGNORECASE
)
# The SPDX names of the licences that ask for no more than this file.
KNOWN = {
    *("Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "CC0-1.0", "CDLA-Permissive-2.0"),
    *("ISC", "LLVM-exception", "MIT", "MIT-0", "Python-2.0.1", "Unicode-3.0", "Zlib"),
    *("blessing", "dtoa", "ICU"),
}
WASMTIME_LICENCE = "Apache-2.0 WITH LLVM-exception"

# componentize-py brings its runtime ready-built, and no list of what is in it.
# `python_runtime` was drawn up from the symbols and paths in this version's output.
COMPONENTIZE_PY = "0.25.1"


@dataclass(frozen=True)
class Work:
    """Somebody's code. With no `texts` of its own, it gets the licence's standard text."""

    name: str
    licence: str
    texts: list[str] = field(default_factory=list)
    authors: str = ""
    # The texts of other code that it carries, by path.
    bundled: dict[str, str] = field(default_factory=dict)


def run(*command: str, cwd: Path = ROOT) -> str:
    return subprocess.check_output(command, cwd=cwd, encoding="utf-8")


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def licence_files(paths: Iterable[Path]) -> list[Path]:
    return sorted(p for p in paths if LICENCE_FILE.fullmatch(p.name) and p.is_file())


def texts_in(folder: Path) -> list[str]:
    return [read(path) for path in licence_files(folder.iterdir())]


def texts_below(folder: Path) -> dict[str, str]:
    paths = licence_files(folder.glob("*/**/*"))
    return {str(path.relative_to(folder)): read(path) for path in paths}


@functools.cache
def fetch(name: str, version: str) -> Path:
    """The sources of a crate that nothing here depends on."""
    home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    pattern = f"registry/src/*/{name}-{version}"
    if not any(home.glob(pattern)):
        run("cargo", "info", "--quiet", f"{name}@{version}", cwd=home)
    return next(home.glob(pattern))


def terms(work: Work) -> list[str]:
    """The licences that the work is taken under: the first known ones, if it offers a choice."""
    is_flat = "(" not in work.licence
    for choice in re.split(r" OR |/", work.licence) if is_flat else [work.licence]:
        names = set(re.findall(r"[\w.+-]+", choice)) - {"AND", "OR", "WITH"}
        if names and names <= KNOWN:
            return sorted(names)
    sys.exit(f"error: {work.name} has an unknown licence: {work.licence or 'none'}")


def standard_texts(work: Work) -> list[str]:
    folder = fetch("spdx", "0.13.8") / "src/text"
    return [read(next(folder.glob(f"*/{name}"))) for name in terms(work)]


def crates(workspace: Path, package: str, target: str) -> Iterator[Work]:
    """The crates that are linked into a package."""
    flags = ["--locked", "--format-version=1", f"--filter-platform={target}"]
    metadata = json.loads(run("cargo", "metadata", *flags, cwd=workspace))
    # The metadata's own graph merges the features of tests, build scripts and other members.
    flags = ["--locked", "--edges=normal,no-proc-macro", "--prefix=none"]
    tree = run(
        "cargo", "tree", *flags, "-p", package, "--target", target, cwd=workspace
    )
    linked = set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))
    for crate in sorted(metadata["packages"], key=lambda c: (c["name"], c["version"])):
        is_ours = crate["id"] in metadata["workspace_members"]
        if (crate["name"], crate["version"]) in linked and not is_ours:
            folder = Path(crate["manifest_path"]).parent
            authors = ", ".join(re.sub(r" *<.*>", "", a) for a in crate["authors"])
            yield Work(
                f"{crate['name']} {crate['version']}",
                crate["license"] or "",
                texts_in(folder),
                authors or crate["repository"] or "",
                texts_below(folder),
            )


def rust_library() -> Work:
    sysroot = Path(run("rustc", "--print", "sysroot").strip())
    page = read(sysroot / "share/doc/rust/COPYRIGHT-library.html")
    texts = re.compile(r"<pre>(.*?)</pre>", re.DOTALL)
    notices = html.unescape(re.sub(r"<[^>]*>", "", texts.sub("", page)))
    lines = filter(None, map(str.strip, notices.splitlines()))
    work = Work(
        "Rust's standard library, with its dependencies",
        "(MIT OR Apache-2.0) AND Unicode-3.0 AND BSD-2-Clause",
    )
    work.texts.extend(["\n".join(lines), *standard_texts(work)])
    work.texts.extend(map(html.unescape, texts.findall(page)))
    return work


def wasi_libc() -> Work:
    zig = importlib.metadata.distribution("ziglang")
    folder = Path(str(zig.locate_file("ziglang/lib/libc/wasi")))
    licence = f"({WASMTIME_LICENCE} OR Apache-2.0 OR MIT) AND BSD-2-Clause AND CC0-1.0"
    texts = texts_in(folder) + standard_texts(Work("dlmalloc", "CC0-1.0"))
    return Work("wasi-libc", licence, texts, bundled=texts_below(folder))


def python_runtime() -> Iterator[Work]:
    tool = importlib.metadata.distribution("componentize-py")
    if tool.version != COMPONENTIZE_PY:
        sys.exit(
            f"error: review what componentize-py {tool.version} puts in its output"
        )
    own = tool.read_text("licenses/LICENSE")
    yield Work(
        f"componentize-py {tool.version}", WASMTIME_LICENCE, [own] if own else []
    )
    for name in ["Wasmtime's WASI adapter", "wit-dylib", "wit-bindgen"]:
        yield Work(name, WASMTIME_LICENCE, authors="the Bytecode Alliance")
    yield Work("LLVM's compiler-rt", WASMTIME_LICENCE, authors="the LLVM Project")
    for name, version in [
        ("anyhow", "1.0.102"),
        ("libc", "0.2.186"),
        ("num-bigint", "0.4.6"),
        ("num-integer", "0.1.46"),
        ("num-traits", "0.2.19"),
        ("once_cell", "1.21.4"),
        ("pyo3", "0.28.3"),
        ("pyo3-ffi", "0.28.3"),
    ]:
        yield Work(name, "MIT OR Apache-2.0", texts_in(fetch(name, version)))

    yield Work(
        f"CPython 3.14 (the text is that of Python {platform.python_version()})",
        "Python-2.0.1",
        texts_in(Path(sysconfig.get_path("stdlib"))),
        "the Python Software Foundation",
    )
    # These crates carry the same C libraries as CPython, with their texts.
    for name, licence, folder in [
        ("Expat", "MIT", fetch("expat-sys", "2.1.6") / "expat"),
        ("mimalloc", "MIT", fetch("libmimalloc-sys", "3.7.3") / "mimalloc"),
        ("zlib", "Zlib", fetch("libz-sys", "1.1.33") / "src/zlib"),
    ]:
        yield Work(f"{name}, in CPython", licence, texts_in(folder))
    for name, licence, authors in [
        ("dtoa", "dtoa", "David M. Gay, Lucent Technologies"),
        ("HACL*", "MIT", "INRIA, CMU, Microsoft Corporation, HACL* contributors"),
        ("libmpdec", "BSD-2-Clause", "Stefan Krah"),
        ("Mersenne Twister", "BSD-3-Clause", "Makoto Matsumoto, Takuji Nishimura"),
        ("SipHash", "MIT", "Marek Majkowski"),
        ("SQLite", "blessing", "the SQLite developers"),
        ("Unicode data", "Unicode-3.0", "Unicode, Inc."),
    ]:
        yield Work(f"{name}, in CPython", licence, authors=authors)


def sections(triple: str) -> dict[str, Iterable[Work]]:
    def runtime(name: str) -> Iterator[Work]:
        return crates(RUNTIMES, f"hookcell-{name}", "wasm32-wasip2")

    jq = fetch("j9-sys", "0.1.4") / "jq"
    return {
        "bin/hookcell and every runtime": [rust_library()],
        "bin/hookcell": crates(ROOT, "hookcell", triple),
        "The templates of `hookcell new`": [
            Work("WASI's interfaces", WASMTIME_LICENCE, authors="the WASI contributors")
        ],
        "Every runtime": [wasi_libc()],
        "The bash runtime": [
            *runtime("bash"),
            Work("jq, with dtoa and decNumber", "MIT AND dtoa AND ICU", texts_in(jq)),
            Work("Oniguruma", "BSD-2-Clause", texts_in(jq / "modules/oniguruma")),
            Work("PCRE2", "BSD-3-Clause", authors="Philip Hazel, Zoltan Herczeg"),
        ],
        "The JavaScript runtime": [
            *runtime("javascript"),
            Work("Unicode data, in QuickJS", "Unicode-3.0", authors="Unicode, Inc."),
        ],
        "The Python runtime": python_runtime(),
    }


class Texts:
    """Numbers licence texts. Those that differ only in white space are one."""

    def __init__(self) -> None:
        self.known: dict[str, tuple[int, str]] = {}

    def cite(self, texts: Iterable[str]) -> str:
        numbers = {
            self.known.setdefault(" ".join(t.split()), (len(self.known) + 1, t))[0]
            for t in texts
        }
        return " ".join(f"[{number}]" for number in sorted(numbers))


def describe(work: Work, texts: Texts) -> Iterator[str]:
    standard = standard_texts(work)
    line = f"{work.name}: {work.licence} {texts.cite(work.texts or standard)}"
    yield textwrap.fill(line, 100, subsequent_indent="    ", break_on_hyphens=False)
    if not work.texts:
        credit = f" Credit: {work.authors}" if work.authors else ""
        yield f"    No text comes with it, so this is the standard one.{credit}"
    for path, text in work.bundled.items():
        yield f"    {path} {texts.cite([text])}"


def main(triple: str) -> None:
    texts = Texts()
    print("hookcell contains the works below. [N] refers to a text after the lists.")
    for title, works in sections(triple).items():
        print(f"\n{title}\n{'=' * len(title)}\n")
        for work in works:
            print(*describe(work, texts), sep="\n")
    for number, text in texts.known.values():
        print(f"\n{f' [{number}] ':=^80}\n")
        print(textwrap.dedent(text).strip("\n"))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: licences.py HOST-TRIPLE")
    main(sys.argv[1])
