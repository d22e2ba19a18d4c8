"""The methods of `hookcell serve`."""

import asyncio
import contextlib
import os
import sys
from collections.abc import AsyncIterator, Iterable, Mapping
from typing import cast

from ._connection import Connection, OnBackground, OnProgress
from ._program import find_program
from ._types import Json, Report, Review, Terms

StrPath = str | os.PathLike[str]


class Client:
    """A running host. If a call raises, no hook has judged the event: refuse a guarded action.

    Cancelling the task that awaits a call stops its hooks.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def dispatch(
        self,
        event: Mapping[str, object],
        *,
        project: StrPath | None = None,
        on_progress: OnProgress | None = None,
    ) -> Report:
        """Runs an event's hooks, and reports on each."""
        params = _params(project, event=dict(event))
        return cast(
            Report, await self._connection.call("dispatch", params, on_progress)
        )

    async def answer(
        self,
        event: Mapping[str, object],
        *,
        project: StrPath | None = None,
        on_progress: OnProgress | None = None,
    ) -> Json:
        """Runs an event's hooks, and gives the JSON that one hook would print for them all."""
        params = _params(project, event=dict(event))
        return cast(Json, await self._connection.call("answer", params, on_progress))

    async def check(self, *, project: StrPath | None = None) -> dict[str, list[Json]]:
        """The lists of `hookcell check --json`."""
        lists = await self._connection.call("check", _params(project))
        return cast(dict[str, list[Json]], lists)

    async def review(
        self, terms: Terms, *, project: StrPath | None = None
    ) -> list[Review]:
        """What each of the project's hooks would get on these terms. Show it to the user."""
        params = _params(project, terms=_chosen(terms))
        return cast(list[Review], await self._connection.call("review", params))

    async def approve(
        self, terms: Terms, reviews: Iterable[Review], *, project: StrPath | None = None
    ) -> int:
        """Approves hooks on the terms of their review, or none if one has changed since."""
        tickets = [review["ticket"] for review in reviews]
        params = _params(project, terms=_chosen(terms), tickets=tickets)
        return cast(int, await self._connection.call("approve", params))


@contextlib.asynccontextmanager
async def serve(
    *,
    project: StrPath | None = None,
    approvals: bool = False,
    flags: Iterable[str] = (),
    program: StrPath | None = None,
    on_background: OnBackground | None = None,
) -> AsyncIterator[Client]:
    """Runs a host. The block's end waits for its hooks, and an exception stops them.

    `project` is for the calls that name none. `approve` works only with `approvals`.
    """
    arguments = ["serve", *flags]
    if project is not None:
        arguments.append(f"--project={os.fspath(project)}")
    if approvals:
        arguments.append("--approvals")
    pipe = asyncio.subprocess.PIPE
    # A report can be as long as its event, far beyond asyncio's usual limit on a line.
    host = await asyncio.create_subprocess_exec(
        program or find_program(),
        *arguments,
        stdin=pipe,
        stdout=pipe,
        limit=sys.maxsize,
    )
    connection = Connection(host, on_background)
    try:
        yield Client(connection)
    except BaseException:
        with contextlib.suppress(ProcessLookupError):
            host.terminate()
        raise
    finally:
        await connection.close()


def _params(project: StrPath | None, **params: object) -> Json:
    if project is not None:
        params["project"] = os.path.abspath(project)
    return params


def _chosen(terms: Terms) -> Terms:
    """The host takes no terms for a native approval, which nobody should give by leaving them out."""
    if not any(terms.values()):
        raise ValueError("choose the terms: jailed, sandboxed, allow, code or native")
    return terms
