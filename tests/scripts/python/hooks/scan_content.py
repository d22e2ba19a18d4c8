"""Refuses to write credentials, using a sibling module and a sibling package."""

import re
import secrets

from lib.events import Event

event = Event.read()
text = event.arguments["content"]
found = [name for name, pattern in secrets.PATTERNS.items() if re.search(pattern, text)]
print(event.tool, found)
raise SystemExit(2 if found else 0)
