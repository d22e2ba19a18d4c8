"""A client of `hookcell serve`. The package also holds the program and its interpreters.

async with hookcell.serve(project="/home/me/app") as host:
    report = await host.dispatch(event)
"""

from ._client import Client, serve
from ._connection import REFUSED, RpcError
from ._program import find_program
from ._types import Background, HookReport, Json, Progress, Report, Review, Terms

__all__ = [
    "REFUSED",
    "Background",
    "Client",
    "HookReport",
    "Json",
    "Progress",
    "Report",
    "Review",
    "RpcError",
    "Terms",
    "find_program",
    "serve",
]
