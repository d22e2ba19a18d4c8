#!/usr/bin/env bash
# Passes one event through several hooks, and stops at the first that objects.
input=$(cat)
here=$(dirname "$0")
printf '%s' "$input" | "$here/dangerous-commands.sh" 2>/dev/null || {
  echo "dangerous: $?"
  exit 2
}
exec bash "$here/commit-message.sh" <<<"$input"
