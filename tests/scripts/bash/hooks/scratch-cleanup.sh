#!/usr/bin/env bash
# Describes and removes the session's scratch folder. Without one it must touch nothing.
cd "$CLAUDE_PROJECT_DIR" || exit 1
scratch=$(jq -r '.scratch // empty')
[ -n "$scratch" ] && mkdir "$scratch" && echo draft >"$scratch/a" && echo 'a' >listed
if [[ -d $scratch && ! -L $scratch && ! -x config/project.json && $scratch/a -nt missing ]]; then
  comm -12 <(ls "$scratch") <(sort listed)
  while read -r name <&3; do echo "dropping $name"; done 3<listed
elif [ ! -e "$scratch" ]; then
  echo "nothing to drop"
fi
rm -rf "$scratch"
