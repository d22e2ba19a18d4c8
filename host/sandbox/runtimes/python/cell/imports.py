"""Imports of the script's own code: read through the host, and reported when they fail."""

import errno
import io
import linecache
import os
import sys
from importlib.machinery import FileFinder, SourceFileLoader, SourcelessFileLoader
from types import CodeType
from typing import Any, NoReturn, SupportsIndex

from cell import compiler, frames, host, library
from cell.patching import patch

_IMPORTERS = {
    "importlib",
    "importlib._bootstrap",
    "importlib._bootstrap_external",
    "importlib.util",
    "pkgutil",
    "runpy",
}
_NOT_ON_LINUX = {
    *("_winapi", "_winreg", "msvcrt", "nt", "winreg", "winsound"),
    *("pywintypes", "win32api", "win32con", "win32file", "win32gui", "win32process"),
}
# `python3` has these before it looks at `sys.path`, so no file can stand in for them.
_ALWAYS_LIBRARY = {
    *sys.builtin_module_names,
    *("abc", "codecs", "encodings", "genericpath", "io", "os", "posixpath", "site", "stat"),
    *("__main__", "runpy", "zipimport"),
}

_missing: list[str] = []
_shadowable: dict[str, list[str]] = {}
"""Each package or module that a script's own can replace, with all its submodules."""


class _LastResort:
    """A finder that is asked only when every other has failed."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name in _NOT_ON_LINUX:
            return
        if name in library.left_out or frames.script_is_asking(_IMPORTERS):
            host.misses(name)
            _missing.append(name)


class _SearchPath(list[str]):
    """`sys.path`. A folder put ahead of the standard library takes precedence over it."""

    def insert(self, index: SupportsIndex, folder: str, /) -> None:
        super().insert(index, folder)
        if isinstance(folder, str):
            _give_way_to(folder)


def install() -> None:
    patch(SourceFileLoader, get_code=_get_code)
    patch(SourcelessFileLoader, get_code=_refuse_bytecode)
    patch(FileFinder, _fill_cache=_fill_cache)
    patch(io, open_code=lambda path: io.BytesIO(host.load(path)))
    sys.path = _SearchPath()
    sys.path_hooks[:] = [FileFinder.path_hook((SourceFileLoader, [".py"]))]
    sys.path_importer_cache.clear()
    sys.meta_path.append(_LastResort)
    sys.dont_write_bytecode = True
    for name in sys.modules:
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names and top not in _ALWAYS_LIBRARY:
            _shadowable.setdefault(top, []).append(name)
    _forget_sources()


def start(folders: list[str]) -> None:
    """Sets the search path, and frees the export's name for a script's own `app`."""
    del sys.modules["app"]
    for folder in reversed(folders):
        sys.path.insert(0, folder)


def report_missing() -> None:
    """Runs last, because scripts often try an import, extend `sys.path` and try again."""
    for name in _missing:
        if name not in sys.modules:
            host.lacks_module(name)


def _give_way_to(folder: str) -> None:
    """Forgets the modules, imported ahead of time, that a file in `folder` would shadow."""
    for entry in host.names(folder):
        name = entry.removesuffix(".py")
        if name in _shadowable and (name != entry or _is_package(os.path.join(folder, name))):
            for module in _shadowable.pop(name):
                sys.modules.pop(module, None)


def _is_package(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "__init__.py"))


def _fill_cache(finder: FileFinder) -> None:
    patch(finder, _path_cache=set(host.names(finder.path)))


def _get_code(loader: SourceFileLoader, _name: str) -> CodeType:
    return compiler.code_of(host.load(loader.path), loader.path)


def _refuse_bytecode(_loader: SourcelessFileLoader, name: str) -> NoReturn:
    host.lacks_feature("compiled Python files")
    raise ImportError(os.strerror(errno.ENOTSUP), name=name)


def _forget_sources() -> None:
    """Keeps a traceback from asking the host for files that only the build had."""
    read = linecache.updatecache

    def read_if_present(filename: str, module_globals: dict[str, Any] | None = None) -> list[str]:
        gone = filename.startswith((frames.LAYER, *frames.LIBRARY))
        return [] if gone else read(filename, module_globals)

    patch(linecache, updatecache=read_if_present)
    linecache.clearcache()
