#!/usr/bin/env bash
# Parses the event with Python, as hooks do that cannot count on jq.
INPUT=$(cat)
export ALLOWED=docs.example.com
host=$(echo "$INPUT" | python3 -c '
import json, os, sys
host = json.load(sys.stdin)["tool_input"]["url"].split("/")[2]
print(host)
sys.exit(host != os.environ["ALLOWED"])')
status=$?
echo "$host: $status"
exit $((status * 2))
