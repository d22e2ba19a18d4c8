"""The code of a file, which the host keeps between calls once a fresh instance has compiled it."""

import _imp
import marshal
import sys
import warnings
from types import CodeType

from cell import host, streams

NAME = "hookcell-compile"
"""What the host starts that instance as."""


def code_of(source: bytes, path: str, optimize: int = 0) -> CodeType:
    if (kept := host.compiled(source, str(optimize))) is None:
        return compile(source, path, "exec", dont_inherit=True, optimize=optimize)
    code: CodeType = marshal.loads(kept)
    vars(_imp)["_fix_co_filename"](code, path)
    return code


def run(optimize: str) -> int:
    """Prints nothing for a file with an error or a warning, so that the script's instance reports it."""
    source = sys.stdin.buffer.read()
    with warnings.catch_warnings(record=True, action="always") as warned:
        try:
            code = compile(source, "<kept>", "exec", dont_inherit=True, optimize=int(optimize))
            kept = marshal.dumps(code)
        except Exception:  # noqa: BLE001
            return 0
    if not warned:
        streams.write_all(1, kept)
    return 0
