# shellcheck shell=bash
# What several hooks share. Sourcing it reads the event.
EVENT=$(cat)
CALLER=$(basename "${BASH_SOURCE[1]}" .sh)

field() { jq -r "$1 // empty" <<<"$EVENT"; }

deny() {
  local reason="$*"
  printf '{"decision":"block","reason":"%s: %s"}\n' "$CALLER" "${reason//\"/\\\"}"
  exit 2
}
