#!/usr/bin/env bash
# Appends each tool call to a log in the project.
set -e
dir="$CLAUDE_PROJECT_DIR/logs"
mkdir -p "$dir"
jq -c --arg year "$(date -u +%Y)" '{year: $year, tool: .tool_name, keys: (.tool_input | keys)}' >>"$dir/audit.jsonl"
echo "$(wc -l <"$dir/audit.jsonl" | tr -d ' ') calls, last $(tail -n 1 "$dir/audit.jsonl" | jq -r .tool)"
