"""Ends in the way that the prompt names, with a file left open and an exit handler."""

import atexit
import json
import os
import sys

trail = open("trail.txt", "a")  # noqa: SIM115
ending = json.load(sys.stdin)["prompt"]
atexit.register(print, "goodbye")
if ending == "abrupt":
    try:
        print("flushed", flush=True)
        os._exit(7)
    finally:
        print("never printed", flush=True)
trail.write(ending + "\n")


def forever():
    forever()


if ending == "message":
    sys.exit("a message")
if ending == "recursion":
    forever()
sys.exit(int(ending))
