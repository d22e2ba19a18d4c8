"""Tries the packages that `make.py` wrote, as a user without Rust would: `trial.py FOLDER`.

Each is tried as it was installed, and then read-only. Run as root, the second trial is made by
`nobody`, to whom the files are another user's.
"""

import json
import os
import pwd
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import installers

WASM_GUARD = Path(__file__).resolve().parents[2] / "tests/frozen/preview1.wasm"
# How many times as long as the second event the first may take.
MAX_RATIO = 50

SCRIPTS = {
    "guard.sh": """
if jq -r .tool_input.command | grep -q 'push -f'; then echo "force push" >&2; exit 2; fi
""",
    "guard.py": """
import json, sys
if "push -f" in json.load(sys.stdin)["tool_input"]["command"]:
    print("force push", file=sys.stderr)
    sys.exit(2)
""",
    "guard.js": """
if (JSON.parse(require("fs").readFileSync(0, "utf8")).tool_input.command.includes("push -f")) {
  console.error("force push");
  process.exit(2);
}
""",
}
HOOKS = {
    "wasm": {"type": "wasm", "component": "guard.wasm"},
    "bash": {"type": "command", "command": "bash guard.sh"},
    "python": {"type": "command", "command": "python3 guard.py"},
    "javascript": {"type": "command", "command": "node guard.js"},
}


class Newcomer:
    """A user with a new home, a project with one hook, and only `hookcell` on `PATH`."""

    def __init__(self, scratch: Path, command: Path, uid: int, kind: str) -> None:
        self.uid, self.root = uid, Path(tempfile.mkdtemp(dir=scratch))
        self.home, self.project = self.root / "home", self.root / "project"
        for folder in self.home, self.root / "bin", self.project / ".hookcell":
            folder.mkdir(parents=True)
        self.command = self.root / "bin/hookcell"
        self.command.symlink_to(command)
        settings = {"hooks": {"PreToolUse": [{"hooks": [HOOKS[kind]]}]}}
        (self.project / ".hookcell/hooks.json").write_text(json.dumps(settings))
        shutil.copy(WASM_GUARD, self.project / ".hookcell/guard.wasm")
        for name, text in SCRIPTS.items():
            (self.project / name).write_text(text)
        for path in self.root, *self.root.rglob("*"):
            os.lchown(path, uid, -1)

    def run(self, *command: str | Path) -> str:
        environment = {"HOME": self.home, "PATH": self.command.parent}
        return subprocess.check_output(
            command, cwd=self.project, env=environment, user=self.uid, text=True
        )

    def expect(self, command: str, decision: str, status: str) -> float:
        """Asks about the agent's `command`, and says how many seconds the answer took."""
        fire = ["fire", "PreToolUse", f"tool_input.command={command}", "--json"]
        began = time.perf_counter()
        text = self.run(self.command, *fire, "--managed-dir", self.root / "managed")
        took = time.perf_counter() - began
        report = json.loads(text)
        hooks = [(hook["sandboxed"], hook["status"]) for hook in report["hooks"]]
        if (
            report["decision"] != decision
            or hooks != [(True, status)]
            or (report["blocked"] and "force push" not in report["reason"])
        ):
            sys.exit(f"the report on `{command}` is wrong:\n{text}")
        return took


def try_hooks(scratch: Path, command: Path, uid: int) -> float:
    """Gives the greatest ratio of a first event's time to the second's."""
    ratios = []
    for kind in HOOKS:
        user = Newcomer(scratch, command, uid, kind)
        first, second = (user.expect("git push -f", "deny", "blocking") for _ in "12")
        user.expect("git status", "none", "success")
        ratios.append(first / second)
        times = f"first event {first * 1000:.0f} ms, second {second * 1000:.0f} ms"
        print(f"  {kind:10}  {times}, ratio {first / second:.1f}")
    return max(ratios)


def try_the_rest(scratch: Path, installed: installers.Installed) -> None:
    user = Newcomer(scratch, installed.command, os.getuid(), "wasm")
    if "runtimes install" in (listed := user.run(user.command, "runtimes", "list")):
        sys.exit(f"the interpreters are not from the program's own sources:\n{listed}")

    user.run(user.command, "install", "claude")
    settings = json.loads((user.home / ".claude/settings.json").read_bytes())
    bridge = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    program = Path(shlex.split(bridge)[0].removeprefix("h=").removesuffix(";"))
    if program.read_bytes().startswith(b"#!"):
        sys.exit(f"the bridge starts a launcher on every event: {bridge}")

    if installed.client and not program.samefile(user.run(*installed.client).strip()):
        sys.exit(f"the client does not start {program}")


def main(packages: str) -> None:
    os.umask(0o022)
    stranger = os.getuid() or pwd.getpwnam("nobody").pw_uid
    ratios = []
    for install in installers.ALL:
        with tempfile.TemporaryDirectory(prefix="a trial ") as temporary:
            scratch = Path(temporary).resolve()
            scratch.chmod(0o755)
            (folder := scratch / "installed").mkdir()
            print(f"{install.__name__}, as installed:", flush=True)
            installed = install(Path(packages).resolve(), folder)
            ratios.append(try_hooks(scratch, installed.command, os.getuid()))
            try_the_rest(scratch, installed)

            owner = "the same user's" if stranger == os.getuid() else "another user's"
            print(f"{install.__name__}, read-only and {owner}:")
            installers.run("chmod", "-R", "a-w", folder)
            ratios.append(try_hooks(scratch, installed.command, stranger))
    print(
        f"The first event took at most {max(ratios):.1f} times as long as the second."
    )
    if max(ratios) > MAX_RATIO:
        sys.exit(f"that is more than {MAX_RATIO} times")


if __name__ == "__main__":
    main(*sys.argv[1:])
