#!/usr/bin/env bash
# Looks for keys in text that is about to be written.
set -uo pipefail
declare -A kinds=([token]='tok_[A-Za-z0-9]{12,}' [password]='(?<=password = ")[^"]+')
content=$(jq -r '.tool_input | .content // .new_string // ""' <<<"$(</dev/stdin)")
found=()
for kind in $(printf '%s\n' "${!kinds[@]}" | sort); do
  while IFS=: read -r line match; do
    found+=("$kind on line $line (${match:0:4}...)")
  done < <(grep -noP "${kinds[$kind]}" <<<"$content")
done
((${#found[@]} == 0)) && exit 0
printf '%s\n' "${found[@]}" | jq -Rsc '{decision: "block", reason: (split("\n") | map(select(length > 0)) | join("; "))}'
exit 2
