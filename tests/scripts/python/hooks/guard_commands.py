"""Blocks destructive shell commands."""

import json
import re
import sys
from pathlib import Path

RULES = [
    (r"\brm\s+-[a-z]*(rf|fr)[a-z]*\s+(/|~|\$HOME)", "recursive delete"),
    (r"\bgit\s+push\b.*(--force(?!-with-lease)|\s-f\b)", "force push"),
    (r"\bchmod\s+(-R\s+)?777\b", "world-writable files"),
    (r"(?i)\bdrop\s+(table|database)\b", "dropping data"),
]

command = json.load(sys.stdin).get("tool_input", {}).get("command", "")
for pattern, reason in RULES:
    if re.search(pattern, command):
        print(f"{Path(__file__).name}: blocked {reason}", file=sys.stderr)
        sys.exit(2)
