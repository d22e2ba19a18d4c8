#!/usr/bin/env bash
# Adds advice that fits the words of the prompt.
read -r -d '' event || true
prompt=$(printf '%s' "$event" | jq -r .prompt | tr '[:upper:]' '[:lower:]')
case "$prompt" in
*deploy* | *release*) topic=Releases ;;
*test*) topic=Tests ;;
*) exit 0 ;;
esac
advice=$(awk -v head="## $topic" '$0 == head { on = 1; next } /^## / { on = 0 } on && NF' "$CLAUDE_PROJECT_DIR/docs/guide.md")
jq -nc --arg text "$advice" '{hookSpecificOutput: {hookEventName: "UserPromptSubmit", additionalContext: $text}}'
