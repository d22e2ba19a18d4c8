"""Stops a loop of identical commands, counting them under a file lock."""

import fcntl
import hashlib
import json
import os
import sys

key = hashlib.sha256(json.load(sys.stdin)["tool_input"]["command"].encode()).hexdigest()[:12]
os.makedirs("state", mode=0o700, exist_ok=True)
with open("state/calls.json", "a+") as file:
    fcntl.flock(file, fcntl.LOCK_EX)
    file.seek(0)
    counts = json.loads(file.read() or "{}")
    counts[key] = counts.get(key, 0) + 1
    file.seek(0)
    file.truncate()
    json.dump(counts, file)
    fcntl.flock(file.fileno(), fcntl.LOCK_UN)
print(counts)
sys.exit(2 if counts[key] > 2 else 0)
