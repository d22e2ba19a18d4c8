"""`[[ =~ ]]`, and what it captures."""

from random import Random
from shlex import quote

from . import Case
from ._patterns import Patterns, subject


def case(random: Random) -> Case:
    setting = random.choice(["", "", "", "", "shopt -s nocasematch", "LC_ALL=C"])
    subjects = " ".join(quote(subject(random)) for _ in range(8))
    patterns = " ".join(quote(Patterns(random).make()) for _ in range(3))
    return Case(f"""{setting}
for re in {patterns}; do
  for text in {subjects}; do
    if [[ $text =~ $re ]]; then printf '<%s>' "${{BASH_REMATCH[@]}}"; echo; else echo $?; fi
  done
done""")
