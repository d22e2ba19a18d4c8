#!/usr/bin/env bash
# Never blocks, whatever goes wrong, and keeps its noise in a log.
set -Eeuo pipefail
log="$CLAUDE_PROJECT_DIR/fail-open.log"
exec 2>>"$log"
trap 'echo "gave up with $?" >&2; echo "{}"; exit 0' ERR
trap 'echo finished >>"$log"' EXIT
jq -e '.tool_response.success' >/dev/null
echo "checked" >&2
echo '{"suppressOutput":true}'
