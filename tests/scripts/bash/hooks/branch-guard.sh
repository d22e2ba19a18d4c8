#!/usr/bin/env bash
# Refuses forced pushes to a protected branch, and output sent to a device.
cmd=$(jq -r .tool_input.command)
refuse() { exec bash -c 'echo "$1"; exit 2' refuse "$1"; }
for branch in main v1.x; do
  if [[ $cmd =~ git\ push.*--force.*[[:space:]]"$branch"$ ]]; then refuse "$branch is protected"; fi
done
[[ $cmd =~ git\ reset.*--hard ]] && refuse "no hard resets"
[[ $cmd =~ \>[[:space:]]*/dev/sd ]] && refuse "not to a disk"
exit 0
