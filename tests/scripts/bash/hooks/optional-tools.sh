#!/usr/bin/env bash
# Uses a notifier if there is one, and otherwise leaves a note in the background.
message=$(timeout 5 cat | jq -r '.message | ascii_upcase')
if command -v no-such-notifier &>/dev/null || hash no-such-bell 2>/dev/null; then
  exit 1
fi
[ -x "$(command -v jq)" ] && type sed >/dev/null && echo "tools found"
(sleep 0.01 && echo "$message" >"$CLAUDE_PROJECT_DIR/note.txt") &
wait
no-such-notifier "$message" 2>/dev/null
echo "notifier: $?"
