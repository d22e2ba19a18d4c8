"""Lists what is left to do in an edited file, with grep and a pipeline."""

import json
import shlex
import shutil
import subprocess
import sys

path = json.load(sys.stdin)["tool_input"]["file_path"]
if not shutil.which("grep"):
    sys.exit("grep is missing")
found = subprocess.run(["grep", "-n", "TODO", path], capture_output=True, text=True, check=False)
print(found.returncode, found.stdout.strip())
lines = subprocess.check_output(f"cat {shlex.quote(path)} | wc -l", shell=True, timeout=20)
print(int(lines), "lines")
try:
    subprocess.run(["no-such-formatter", path], check=True)
except FileNotFoundError as error:
    print(error)
