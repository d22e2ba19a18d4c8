#!/usr/bin/env bash
# Warns about long source files. The limit is an option.
limit=100
while getopts l: option; do
  case $option in
  l) limit=$OPTARG ;;
  *) exit 1 ;;
  esac
done
cd "$CLAUDE_PROJECT_DIR" || exit 1
find src -name '*.txt' -print0 | sort -z | xargs -0 -n 1 wc -l | while read -r lines name; do
  if ((lines > limit)); then printf '%-16s %3d%%\n' "$name" $((lines * 100 / limit)); fi
done
