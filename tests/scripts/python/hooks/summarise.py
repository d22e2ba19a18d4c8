"""Writes a row of statistics about the transcript when the agent stops."""

import contextlib
import csv
import json
import sys
from collections import Counter
from datetime import datetime

turns = []
with open(json.load(sys.stdin)["transcript_path"]) as transcript:
    for line in transcript:
        with contextlib.suppress(json.JSONDecodeError):
            turns.append(json.loads(line))
first, last = (datetime.strptime(turn["at"], "%Y-%m-%dT%H:%M:%S%z") for turn in turns)
tools = Counter(tool for turn in turns for tool in turn.get("tools", []))
with open("sessions.csv", "a", newline="") as table:
    csv.writer(table).writerow([f"{first:%a %d %b %Y}", last - first, tools.most_common()])
