"""The options of `python3`."""

import enum

_WITHOUT_EFFECT = "bBdiqRsSv"


class Source(enum.Enum):
    """Where the program comes from."""

    FILE = enum.auto()
    STDIN = enum.auto()
    CODE = enum.auto()
    MODULE = enum.auto()
    VERSION = enum.auto()


class UsageError(Exception):
    """A command line that `python3` would refuse, in its words."""


class CommandLine:
    """A parsed command line."""

    source = Source.STDIN
    target = ""
    """The path, code or module name."""
    unbuffered = False
    use_environment = True
    search_beside_script = True
    optimize = 0

    def __init__(self, words: list[str]) -> None:
        self.warnings: list[str] = []
        self.argv = words[1:]
        """What the script sees as `sys.argv`."""

        while self.argv and self.argv[0].startswith("-") and self.argv[0] != "-":
            word = self.argv.pop(0)
            if word == "--":
                break
            if word.startswith("--") and word != "--version":
                raise UsageError(f"unknown option {word}")
            self._read_options("V" if word == "--version" else word[1:])
            if self.source is not Source.STDIN:
                return
        if not self.argv:
            self.argv = [""]
        elif self.argv[0] not in ("-", "/dev/stdin"):
            self.source, self.target = Source.FILE, self.argv[0]

    def _read_options(self, letters: str) -> None:
        for index, letter in enumerate(letters):
            if letter in "cmWX":
                self._read_value(letter, letters[index + 1 :])
                return
            if letter not in "uEIPOV" + _WITHOUT_EFFECT:
                raise UsageError(f"Unknown option: -{letter}")
            self.unbuffered |= letter == "u"
            self.use_environment &= letter not in "EI"
            self.search_beside_script &= letter not in "IP"
            self.optimize += letter == "O"
            if letter == "V":
                self.source = Source.VERSION

    def _read_value(self, letter: str, attached: str) -> None:
        if not attached and not self.argv:
            raise UsageError(f"Argument expected for the -{letter} option")
        value = attached or self.argv.pop(0)
        if letter == "W":
            self.warnings.append(value)
        elif letter != "X":
            self.source, self.target = Source.CODE if letter == "c" else Source.MODULE, value
            self.argv.insert(0, f"-{letter}")
