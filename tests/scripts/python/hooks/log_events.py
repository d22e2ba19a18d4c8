"""Keeps every tool call in one JSON file, with a .env file if python-dotenv is there."""

import json
import sys
from pathlib import Path

try:
    from dotenv import load_dotenv

    load_dotenv()
except ImportError:
    pass

event = json.load(sys.stdin)
log = Path.cwd() / "logs" / "tools.json"
log.parent.mkdir(parents=True, exist_ok=True)
entries = json.loads(log.read_text()) if log.exists() else []
entries.append({"tool": event["tool_name"], "input": event["tool_input"]})
with open(log, "w", encoding="utf-8") as file:
    json.dump(entries, file, indent=2, ensure_ascii=False)
print(len(entries), "logged")
