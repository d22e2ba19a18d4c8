"""Sends events to `hookcell serve`, with the package from the wheel.

python3 client.py --settings hooks.json
"""

import asyncio
import functools
import os
import sys

import hookcell


def event(name: str, **fields: object) -> hookcell.Json:
    return {
        "hook_event_name": name,
        "session_id": "example",
        "cwd": os.getcwd(),
        **fields,
    }


def bash(name: str, command: str) -> hookcell.Json:
    return event(name, tool_name="Bash", tool_input={"command": command})


def show_progress(label: str, progress: hookcell.Progress) -> None:
    if "started" in progress:
        print(f"{label}: started {progress['started']['status_message']}")
    else:
        print(f"{label}: finished with {progress['finished']['status']}")


def show_background(result: hookcell.Background) -> None:
    print(f"background {result['event']}:", *result["system_messages"])


async def ask(host: hookcell.Client, command: str) -> None:
    on_progress = functools.partial(show_progress, command)
    report = await host.dispatch(bash("PreToolUse", command), on_progress=on_progress)
    reason = f" ({report['reason']})" if report["reason"] else ""
    print(f"{command}: decision {report['decision']}{reason}")


async def main() -> None:
    async with hookcell.serve(
        flags=sys.argv[1:], on_background=show_background
    ) as host:
        # Two events at once.
        await asyncio.gather(ask(host, "git push --force"), ask(host, "git status"))

        # A call that is cancelled as soon as a hook starts.
        def interrupt(progress: hookcell.Progress) -> None:
            show_progress("stop", progress)
            stop.cancel()

        stop = asyncio.create_task(host.dispatch(event("Stop"), on_progress=interrupt))
        try:
            await stop
        except asyncio.CancelledError:
            print("stop: cancelled")

        # Background hooks report after their event has been answered.
        await host.dispatch(bash("PostToolUse", "git status"))


try:
    asyncio.run(main())
except (OSError, hookcell.RpcError) as error:
    sys.exit(f"error: {error}")
