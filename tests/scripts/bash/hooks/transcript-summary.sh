#!/usr/bin/env bash
# Saves a summary of the transcript before it is compacted.
set -eu
IFS=$'\t' read -r trigger transcript < <(jq -r '[.trigger, .transcript] | @tsv')
{
  echo "trigger: $trigger"
  jq -r 'select(.type == "tool_use") | .name' "$transcript" | sort | uniq -c | sort -rn | awk '{ print $2 "=" $1 }'
  echo "digest: $(sha256sum <"$transcript" | cut -c1-12)"
} >>"$CLAUDE_PROJECT_DIR/summary.txt"
tee "$CLAUDE_PROJECT_DIR/last.txt" <"$CLAUDE_PROJECT_DIR/summary.txt" | paste -sd, -
