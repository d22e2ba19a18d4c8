#!/usr/bin/env bash
# Takes steps, as `VERB:OPERAND`, and prints one line for each. probe.py and probe.js do the same.

# shellcheck disable=SC2264 # Endless on purpose.
deeper() { deeper; echo; }

step() {
  local operand=${1#*:} text
  case ${1%%:*} in
    read) cat "$operand" ;;
    write) printf new >"$operand" ;;
    append) printf + >>"$operand" ;;
    remove) rm "$operand" ;;
    move) mv "${operand%:*}" "${operand#*:}" ;;
    mkdir) mkdir -p "$operand" ;;
    rmdir) rmdir "$operand" ;;
    list) find "$operand" -mindepth 1 -maxdepth 1 -exec basename {} ';' | sort | paste -sd, - ;;
    link) ln -s /etc/passwd "$operand" ;;
    env) printenv "$operand" ;;
    token) printf %s "${API_TOKEN:-}" ;;
    which) command -v "$operand" >/dev/null ;;
    run) bash -c "$operand" ;;
    load) # shellcheck source=/dev/null
      source "$operand.sh" ;;
    fill) text=y; for _ in {1..16}; do text=$text$text; done
      for _ in $(seq "$((operand / 64))"); do echo "$text" >>big || return; done ;;
    hog) text=x; for _ in $(seq "$((20 + operand))"); do text=$text$text; done; [[ -n $text ]] ;;
    sleep) sleep "$operand" ;;
    spin) while :; do :; done ;;
    recurse) deeper ;;
  esac
}

for word in "$@"; do
  case $word in
    say:*) printf '%s\n' "${word#say:}" ;;
    exit:*) exit "${word#exit:}" ;;
    flood:*) for _ in $(seq "${word#flood:}"); do printf '%01023d\n' 0; done ;;
    *) if result=$(step "$word" 2>/dev/null); then echo "ok${result:+ $result}"; else echo failed; fi ;;
  esac
done
