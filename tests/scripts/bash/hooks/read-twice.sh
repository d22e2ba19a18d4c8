#!/usr/bin/env bash
# A common slip: the first command uses up the event, so the second sees nothing.
tool=$(jq -r .tool_name)
path=$(jq -r .tool_input.file_path)
echo "tool=$tool path=$path rest=$(cat)"
