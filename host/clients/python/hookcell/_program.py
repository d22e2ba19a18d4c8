"""Where the installer put the program."""

from pathlib import Path


def find_program() -> Path:
    """The `hookcell` that came with this package, whatever `PATH` says."""
    site = Path(__file__).parent.parent
    # The first is for `pip install --target`, and the second for PREFIX/lib/python*/site-packages.
    for prefix in (site, site.parent.parent.parent):
        if (program := prefix / "bin/hookcell").is_file():
            return program
    raise FileNotFoundError(f"the hookcell in {site} has no program; install it again")
