"""Runs generated scripts under the real bash and in the sandbox, and compares stdout and exit codes.

It fails if a run differs and is not void, or if more than 1% are void.
"""

import argparse
import importlib
import json
import os
import pkgutil
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

import kinds
from kinds import Case

KINDS = [module.name for module in pkgutil.iter_modules(kinds.__path__) if not module.name.startswith("_")]
MOST_VOID = 0.01
# Some patterns take the real tools hours. Such a case has no answer to compare with.
NATIVE_SECONDS = 5

Answer = tuple[str, int]


class World:
    """A project whose one hook runs `t.sh` where the event says, and `hookcell serve` on it."""

    def __init__(self, root: Path, hookcell: str, runtimes: Path) -> None:
        self.project, self.data = root / "project", root / "home/.local/share/hookcell"
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(root / "home"),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
        }
        settings = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "bash t.sh"}]}]}}
        write(self.project, {".claude/settings.json": json.dumps(settings)})
        self.data.mkdir(parents=True)
        (self.data / "runtimes").symlink_to(runtimes)
        serve, pipe = [hookcell, "serve", "--project", str(self.project)], subprocess.PIPE
        self.host = subprocess.Popen(serve, env=self.env, cwd=self.project, stdin=pipe, stdout=pipe)

    def compare(self, case: Case, name: str) -> tuple[str, str]:
        """A verdict, and what there is to say about it."""
        folder = self.project / name
        write(folder, {"t.sh": case.script + "\n", **case.files})
        event = {
            "cwd": str(folder),
            "hook_event_name": "PreToolUse",
            "tool_name": "Bash",
            "tool_input": case.tool_input,
        }
        # The sandbox goes first, since it leaves the files as they are.
        hook = self.sandboxed(event)
        real = self.native(folder, event)
        shutil.rmtree(folder)
        shutil.rmtree(self.data / "layers-v1", ignore_errors=True)
        got = (hook["stdout"], hook["exit_code"])
        if real is None:
            return "too slow natively", ""
        # A script that fails as it does natively makes a void run too, but its answer can be compared.
        lacks = [refusal for refusal in hook["denied"] if not refusal.endswith("is not installed")]
        if hook["void"] and (lacks or hook["exit_code"] is None):
            return "void", str(lacks or hook["error"])
        if got == real:
            return "same", ""
        start = max(0, len(os.path.commonprefix([real[0], got[0]])) - 40)
        shown = (
            f"{side}: {code} {out[start:][:200]!r}" for side, (out, code) in [("real", real), ("ours", got)]
        )
        return "different", "\n".join([case.script[:2000], *shown, hook["stderr"][:300]])

    def sandboxed(self, event: object) -> Any:
        assert self.host.stdin and self.host.stdout
        request = {"jsonrpc": "2.0", "id": 1, "method": "dispatch", "params": {"event": event}}
        self.host.stdin.write(encode(request) + b"\n")
        self.host.stdin.flush()
        return json.loads(self.host.stdout.readline())["result"]["hooks"][0]

    def native(self, folder: Path, event: object) -> Answer | None:
        pipe, env = subprocess.PIPE, {**self.env, "PWD": str(folder)}
        with subprocess.Popen(
            ["bash", "t.sh"],
            cwd=folder,
            env=env,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,
        ) as bash:
            try:
                stdout, _ = bash.communicate(encode(event), NATIVE_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(bash.pid, signal.SIGKILL)
                return None
        return stdout.decode(errors="replace"), bash.returncode


def encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hookcell", type=os.path.abspath, help="the program to test")
    parser.add_argument("runtimes", type=os.path.abspath, help="the folder of its installed interpreters")
    parser.add_argument("--count", type=int, default=1600, help="how many cases of each kind")
    parser.add_argument("--seed", type=int, default=0, help="that of the first case")
    parser.add_argument("--kind", action="append", choices=KINDS, help="only this kind")
    args = parser.parse_args()

    verdicts = Counter[str]()
    with tempfile.TemporaryDirectory() as root:
        world = World(Path(root).resolve(), args.hookcell, Path(args.runtimes))
        with world.host:
            for kind in args.kind or KINDS:
                make = importlib.import_module(f"kinds.{kind}").case
                for seed in range(args.seed, args.seed + args.count):
                    verdict, details = world.compare(make(Random(seed)), f"{kind}-{seed}")
                    verdicts[verdict] += 1
                    if details:
                        print(f"{verdict}: --kind {kind} --seed {seed} --count 1\n{details}", flush=True)
    print(f"{verdicts.total()} cases: {dict(verdicts)}")
    return int(verdicts["different"] > 0 or verdicts["same"] < (1 - MOST_VOID) * verdicts.total())


if __name__ == "__main__":
    sys.exit(main())
