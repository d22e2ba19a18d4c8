#!/usr/bin/env bash
# Counts edits for each file under a lock, and asks for a pause at the second.
set -euo pipefail
state="$CLAUDE_PROJECT_DIR/state/edits.json"
mkdir -p "${state%/*}"
name=$(basename "$(jq -r .tool_input.file_path)")
[ -s "$state" ] || echo '{}' >"$state"
(
  flock -w 2 9
  tmp=$(mktemp "$state.XXXXXX")
  jq --arg name "$name" '.[$name] += 1' "$state" >"$tmp" && mv "$tmp" "$state"
) 9>"$state.lock"
if jq -e --arg name "$name" '.[$name] >= 2' "$state" >/dev/null; then
  echo "Run the tests before editing $name again"
  exit 2
fi
