"""The standard library. Its files are gone at run time, so all that is wanted is imported now."""

import encodings
import gettext
import importlib
import mimetypes
import pkgutil
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType

from cell import frames
from cell.patching import patch

_PROGRAMS = "ast base64 compileall json.tool platform py_compile tokenize uuid".split()  # noqa: SIM905
_UNAVAILABLE_CODECS = {"bz2_codec", "mbcs", "oem", "_win_cp_codecs"}

programs: dict[str, CodeType] = {}
"""What `python3 -m` can run of the standard library."""

left_out: set[str] = set()
"""Modules that CPython for WASI has and the snapshot does not."""


def install() -> None:
    with open(frames.LAYER + "modules.txt") as listing:
        for name in listing.read().split():
            importlib.import_module(name)
    for codec in pkgutil.iter_modules(encodings.__path__):
        if codec.name not in _UNAVAILABLE_CODECS:
            importlib.import_module(f"encodings.{codec.name}")
    # Both would otherwise look for tables on the host, and be reported for it.
    mimetypes.init()
    patch(gettext, find=lambda *_args, all=False, **_kwargs: [] if all else None)

    for name in _PROGRAMS:
        code = SourceFileLoader(name, sys.modules[name].__file__ or "").get_code(name)
        assert code
        programs[name] = code
    _seal_packages()


def _seal_packages() -> None:
    """Keeps an import from searching the host for folders that only the build had."""
    names = [module.name for module in pkgutil.iter_modules([frames.LIBRARY[0]])]
    for name, package in list(sys.modules.items()):
        if path := vars(package).get("__path__"):
            names += (module.name for module in pkgutil.iter_modules(path, f"{name}."))
            patch(package, __path__=[])
    left_out.update(set(names) - sys.modules.keys())
