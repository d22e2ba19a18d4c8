#!/usr/bin/env bash
# Strips trailing blanks from an edited file and shows what changed.
file=$(grep -o '"file_path" *: *"[^"]*"' | sed 's/.*: *"//; s/"$//')
[[ -f $file && ${file##*.} == txt ]] || exit 0
cp "$file" "$file.bak"
sed -i -E 's/[[:space:]]+$//' "$file"
if ! cmp -s "$file" "$file.bak"; then
  echo "Tidied $(diff "$file.bak" "$file" | grep -c '^>') lines"
fi
rm -f "$file.bak"
