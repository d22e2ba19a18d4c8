#!/usr/bin/env bash
# Puts a file into the context without jq.
set -euo pipefail
root="${PLUGIN_HOME:-$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)}"
guide="$root/docs/guide.md"
text="${guide#"$(dirname "$guide")"/}"$'\t\\\n'"$(<"$guide")"
old=Tests new=Checks
text="${text//${old}/${new}}"
text="${text//\\/\\\\}"
text="${text//\"/\\\"}"
text="${text//$'\n'/\\n}"
text="${text//$'\t'/\\t}"
printf '{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"%s"}}\n' "$text"
