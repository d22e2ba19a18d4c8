#!/bin/bash
if grep -q UserPromptSubmit; then
  echo private >> changed.txt
  echo new > made.txt
  echo kept > "$HOOKCELL_STATE_DIR/note"
  rm deleted.txt
else
  cat changed.txt made.txt "$HOOKCELL_STATE_DIR/note"
  [ -e deleted.txt ] || echo gone
fi
