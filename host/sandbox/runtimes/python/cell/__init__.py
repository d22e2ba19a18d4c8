"""Makes CPython for WASI behave as `python3` on Linux does.

The code runs at two times. Each module's `install` runs once, while the component is
built, and cannot call the host. `program.run` runs once in each instance of the result.
Nothing here is a security boundary: the host enforces every grant.
"""

import sys

from cell.stand_ins import fcntl, grp, pwd

# Before all else, because some of the standard library looks for these only as it is imported.
sys.modules.update(fcntl=fcntl, grp=grp, pwd=pwd)
