"""Makes CPython for WASI behave as `python3` on Linux does.

The code runs at two times. Each module's `install` runs once, while the component is
built, and cannot call the host. `program.run` runs once in each instance of the result.
Nothing here is a security boundary: the host enforces every grant.
"""

import importlib
import sys

from cell.stand_ins import fcntl, grp, pwd, ssl

# Before all else, because some of the standard library looks for these only as it is imported.
sys.modules.update(fcntl=fcntl, grp=grp, pwd=pwd)

# The versions in C would ask the C library for the local time, so they are made to look absent.
_IN_C = ("_datetime", "_zoneinfo")
assert "datetime" not in sys.modules
sys.modules.update(dict.fromkeys(_IN_C))  # type: ignore[arg-type]
for _name in _IN_C:
    importlib.import_module(_name[1:])
    del sys.modules[_name]

# asyncio takes `ssl` for the real thing if it is there, and `http.client` has no HTTPS if it is not.
importlib.import_module("asyncio")
sys.modules["ssl"] = ssl
