"""Checks a prompt against limits given as options."""

import argparse
import json
import sys

parser = argparse.ArgumentParser()
parser.add_argument("--max-words", type=int, required=True)
parser.add_argument("--forbid", action="append", default=[])
options = parser.parse_args()
words = json.load(sys.stdin)["prompt"].casefold().split()
if len(words) > options.max_words or set(words) & set(options.forbid):
    json.dump({"decision": "block", "reason": f"Not within {vars(options)}"}, sys.stdout)
