#!/bin/bash
echo ran > allowed.txt
echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}'
