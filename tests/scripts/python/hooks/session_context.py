"""Gives a new session the project's open tasks and documents."""

import glob
import json
import os
import platform
import textwrap
from pathlib import Path

root = Path(__file__).resolve().parent.parent
plan = (root / "docs/plan.md").read_text().splitlines()
tasks = "\n".join(line[6:] for line in plan if line.startswith("- [ ]"))
sizes = {os.path.basename(name): os.path.getsize(name) for name in sorted(glob.glob("docs/*.md"))}
sources = sorted(str(path.relative_to(root)) for path in (root / "src").rglob("*.py"))
posix = platform.system() != "Windows"
context = f"Open:\n{textwrap.indent(tasks, '  ')}\n{sizes} {sources} {posix=}"
output = {"hookEventName": "SessionStart", "additionalContext": context}
print(json.dumps({"hookSpecificOutput": output}, ensure_ascii=False))
