"""Copies a file before it is edited, and replaces an index atomically."""

import json
import os
import shutil
import sys
import tempfile
import uuid

source = json.load(sys.stdin)["tool_input"]["file_path"]
os.makedirs("backups", exist_ok=True)
name = uuid.uuid5(uuid.NAMESPACE_URL, os.path.relpath(source)).hex
try:
    shutil.copy2(os.path.relpath(source), os.path.join("backups", name))
except OSError as error:
    print(f"No backup: {error}")
    sys.exit(1)
with tempfile.NamedTemporaryFile("w", dir="backups", delete=False) as index:
    index.write(f"{name} {os.path.relpath(source)}\n")
os.chmod(index.name, 0o600)
os.replace(index.name, "backups/index")
print(sorted(os.listdir("backups")))
