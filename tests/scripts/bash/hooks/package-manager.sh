#!/usr/bin/env bash
# Insists on the project's package manager.
set -euo pipefail
HERE="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"
# shellcheck source=/dev/null
source "$HERE/lib/common.sh"

main() {
  local wanted words
  wanted=$(jq -r '.packageManager | split("@")[0]' "$HERE/../config/project.json")
  read -ra words <<<"$(field .tool_input.command)"
  if [[ ${words[0]} =~ ^(npm|yarn|pnpm)$ && ${words[0]} != "$wanted" ]]; then
    deny "use \"$wanted ${words[*]:1}\""
  fi
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then main "$@"; fi
