"""Reviews and approves the project's one hook, and prints each step's result."""

import asyncio
from collections.abc import Awaitable
from pathlib import Path

import hookcell


async def show(step: str, call: Awaitable[object]) -> None:
    try:
        print(f"{step}: {await call}")
    except hookcell.RpcError as error:
        print(f"{step}: error {error.code}")
    except ValueError as error:
        print(f"{step}: {error}")


async def main() -> None:
    terms: hookcell.Terms = {"native": True}
    async with hookcell.serve() as host:
        await show("no terms", host.review({"jailed": False, "allow": []}))
        reviews = await host.review(terms)
        await show("no approvals", host.approve(terms, reviews))
    async with hookcell.serve(approvals=True) as host:
        Path("hook.sh").write_text("touch approved\n")
        await show("changed", host.approve(terms, reviews))
        await show("reviewed", host.approve(terms, await host.review(terms)))
        await host.answer({"hook_event_name": "Stop"})


asyncio.run(main())
