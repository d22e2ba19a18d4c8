#!/usr/bin/env bash
# Blocks shell commands that match a list of patterns.
# shellcheck disable=SC2337 # Hooks are written this way.
set -euo pipefail
command -v jq >/dev/null 2>&1 || exit 0
INPUT=$(cat)
[ "$(echo "$INPUT" | jq -r '.tool_name')" = Bash ] || exit 0
COMMAND=$(echo "$INPUT" | jq -r '.tool_input.command // empty')
for pattern in '\brm\s+-[a-z]*r[a-z]*\s+(/|~)' '\bdrop\s+table\b' 'curl[^|]*\|\s*(ba)?sh'; do
  if echo "$COMMAND" | grep -qiE "$pattern"; then
    echo "Blocked by $pattern" >&2
    exit 2
  fi
done
