#!/usr/bin/env bash
# Describes the project at the start of a session.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 1
cat <<TEXT
# $(jq -r '"\(.name) \(.version)"' config/project.json)
Sources: $(find src -type f -name '*.txt' | wc -l)
Open tasks:
$(sed -nE 's/^- \[ \] (.*)$/  * \1/p' docs/tasks.md | head -2)
TEXT
grep -rn TODO src | sort | awk -F: '{ n[$1]++ } END { for (f in n) printf "%s has %d\n", f, n[f] }' | sort
