#!/usr/bin/env bash
# Keeps the agent going while tasks are open, but only once.
# shellcheck source=/dev/null
. "${0%/*}/lib/common.sh"
[ "$(field .stop_hook_active)" = true ] && exit 0
mapfile -t open < <(grep '^- \[ \]' "$CLAUDE_PROJECT_DIR/docs/tasks.md" | cut -c7-)
[ ${#open[@]} -eq 0 ] || deny "${#open[@]} tasks left, starting with ${open[0]}"
