#!/usr/bin/env bash
# Holds commit subjects to the form "type(scope): text".
cmd=$(jq -r .tool_input.command </dev/stdin)
[[ $cmd =~ git[[:space:]]+commit.*-m[[:space:]]*\"([^\"]*)\" ]] || exit 0
subject=${BASH_REMATCH[1]}
form='^(feat|fix|docs)(\(([a-z-]+)\))?: .{1,50}$'
if [[ ! $subject =~ $form ]]; then
  printf 'Bad subject: %q\n' "$subject"
  exit 2
fi
echo "${BASH_REMATCH[1]^} in ${BASH_REMATCH[3]:-the project}"
