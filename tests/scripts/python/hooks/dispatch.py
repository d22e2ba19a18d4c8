"""Hands the event to another hook, and passes on its verdict."""

import os
import subprocess
import sys

script = os.path.join(os.path.dirname(os.path.abspath(__file__)), sys.argv[1] + ".py")
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
with subprocess.Popen([sys.executable, script], text=True, **pipes) as child:
    said, _ = child.communicate(sys.stdin.read())
print(f"{sys.argv[1]} said {said!r}")
sys.exit(child.returncode)
