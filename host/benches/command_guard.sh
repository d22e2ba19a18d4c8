#!/usr/bin/env bash
# The guard of command_guard.py, as such hooks are written in bash.
# shellcheck disable=SC2337 # Hooks are written this way.
set -euo pipefail

input=$(cat)
tool=$(echo "$input" | jq -r '.tool_name // empty')
command=$(echo "$input" | jq -r '.tool_input.command // empty')
[[ $tool == Bash ]] || exit 0

if echo "$command" | grep -qE '\bgit\s+push\b.*(--force|-f)\b.*\bmain\b'; then
  echo "force push to main" >&2
  exit 2
elif echo "$command" | grep -qE '\brm\s+-(rf|fr)\s+[/~](\s|$)'; then
  echo "recursive delete of everything" >&2
  exit 2
fi
