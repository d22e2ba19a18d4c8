#!/usr/bin/env bash
# Denies edits to the files that config/protected.txt names.
file=$(jq -r '.tool_input.file_path // ""')
relative=${file#"$CLAUDE_PROJECT_DIR"/}
while IFS= read -r glob; do
  [[ -z $glob || $glob == \#* ]] && continue
  # shellcheck disable=SC2053
  if [[ ${relative,,} == $glob ]]; then
    jq -n --arg why "$relative matches $glob" \
      '{hookSpecificOutput: {hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: $why}}'
    break
  fi
done <"$CLAUDE_PROJECT_DIR/config/protected.txt"
exit 0
