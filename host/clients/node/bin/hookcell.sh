#!/bin/sh
# npm links only this package's own files as commands, and the program is in its platform's package.
# A shell starts far sooner than Node, and leaves no process between the program and its caller.
case $(command -p uname -sm) in
  "Linux x86_64") platform=linux-x64 ;;
  "Linux aarch64") platform=linux-arm64 ;;
  "Darwin x86_64") platform=darwin-x64 ;;
  "Darwin arm64") platform=darwin-arm64 ;;
  *) platform=PLATFORM ;;
esac
own=$(command -p readlink -f -- "$0")
package=${own%/bin/*}
for modules in "$package/node_modules" "${package%/*}"; do
  program=$modules/@hookcell/$platform/bin/hookcell
  if [ -x "$program" ]; then exec "$program" "$@"; fi
done
echo "hookcell: install the package @hookcell/$platform too, which has the program" >&2
# An agent takes 2 for a refusal, and any other failure for a pass.
exit 2
