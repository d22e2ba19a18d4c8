#!/usr/bin/env python3
"""Denies edits outside the project and to protected files."""

import fnmatch
import json
import os
import sys
from pathlib import Path

root = Path(os.environ["CLAUDE_PROJECT_DIR"]).resolve()
target = (root / json.loads(sys.stdin.read())["tool_input"]["file_path"]).resolve()
reason = None
if not target.is_relative_to(root):
    reason = "outside the project"
elif any(fnmatch.fnmatch(target.name, glob) for glob in (".env*", "*.lock")):
    reason = f"{target.relative_to(root)} is protected"
if reason:
    output = {"hookEventName": "PreToolUse", "permissionDecision": "deny"}
    print(json.dumps({"hookSpecificOutput": output | {"permissionDecisionReason": reason}}))
