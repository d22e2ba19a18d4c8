"""Regular expressions, and texts that they have a fair chance of matching."""

from dataclasses import dataclass
from random import Random

from . import command, lines

GUARDS = [
    r"rm\s+-[a-zA-Z]*[rf]",
    r"(^|[;&|])[[:space:]]*(sudo[[:space:]]+)?rm[[:space:]]",
    r"git\s+push.*(--force|-f)\b",
    r"\bgit\s+(commit|push)\b",
    r"sk-[[:alnum:]]{48}",
    r"AKIA[0-9A-Z]{16}",
    r"[A-Za-z0-9+]{200,}",
    r"\.(env|pem|key)(\.|$)",
    r"(curl|wget)[^|]*\|\s*(ba|z)?sh",
    r"^[[:space:]]*([^[:space:]]+)[[:space:]]+(.*)$",
    r"-m[[:space:]]+['\"]([^'\"]+)['\"]",
    r"^(feat|fix|docs)(\([a-z]+\))?!?: .+",
    r"\<(DROP|TRUNCATE)\s+TABLE\>",
    r"([0-9]+)\.([0-9]+)",
    r"^([A-Z_]+)=(.*)",
    r"(.*)\.(test|spec)\.(ts|tsx)$",
    r"\bcafé\b",
    r"[^[:print:]]",
    r"\w+",
    r"(.*)( |$)",
    r"(^|\s)(rm|git)\>",
    r"([a-c ]+)(b|\b)",
]
WORDS = ["a", "b", "ab", "abc", "c", "x", "A", "B", "git", "rm", "0", "42", "_", "é", "É", "日", "→"]
MARKS = [" ", " ", "-", ".", ",", ":", "=", "*", "[", "]", "\\", "&", ";", "|", "(", "\t", "+"]
PLAIN_BRACKETS = [
    *[
        "[ab]",
        "[^a]",
        "[a-c]",
        "[A-Z]",
        "[0-9]",
        "[^ ]",
        "[a-zA-Z_]",
        "[;&&|]",
        "[][*?]",
        "[^]a]",
        "[a-]",
        "[.]",
    ],
    *[f"[[:{name}:]]" for name in ["alpha", "alnum", "digit", "space", "upper", "lower", "punct", "blank"]],
    *["[^[:space:]]", "[[:alnum:]_-]", "[^[:alpha:],]", "[ -~]"],
]
GNU_BRACKETS = ["[.\\]", "[\\w-]", "[é日]", "[^é]", "[[=a=]b]", "[[.-.]x]", "[[:graph:]]", "[[:xdigit:]]"]
MISTAKES = [
    "(",
    "a)",
    "[a",
    "[z-a]",
    "[[:nope:]]",
    "a{2,1}",
    "a{1",
    "a{x}",
    "*a",
    "a|+b",
    "(?:a)",
    "\\9",
    "[:space:]",
]


@dataclass
class Patterns:
    """Makes patterns in one syntax. Without `gnu`, they are those that every awk reads alike."""

    random: Random
    extended: bool = True
    gnu: bool = True

    def make(self) -> str:
        """A pattern, which now and then is a mistake."""
        roll = self.random.random()
        if self.gnu and roll < 0.02:
            return self.random.choice(MISTAKES)
        if self.gnu and roll < 0.04:
            opening, closing, more = self._operator("("), self._operator(")"), self._operator("+")
            body = self.random.choice([".", "[a-z]" + more, "a", "\\w\\w"])
            return opening + body + closing + self.random.choice(["\\1", " *\\1", "\\1" + more, ".\\1"])
        if self.gnu and self.extended and roll < 0.25:
            return self.random.choice(GUARDS)
        return self._operator("|").join(self._anchored() for _ in range(self.random.choice([1, 1, 1, 2, 3])))

    def run(self) -> str:
        """A pattern with no branches and no anchors, in which even mawk finds the longest match."""
        return self._atom(2) + self.random.choice(["", "+"]) + self.random.choice(["", "", "", "b"])

    def _operator(self, mark: str) -> str:
        return mark if self.extended else "\\" + mark

    def _anchored(self) -> str:
        starts, ends = ["", "", "", "", "^"], ["", "", "", "", "$"]
        if self.gnu:
            starts, ends = starts * 2 + ["\\b", "\\<"], ends * 2 + ["\\b", "\\>"]
        return self.random.choice(starts) + self._branch(0) + self.random.choice(ends)

    def _branch(self, depth: int) -> str:
        """One that cannot be empty."""
        count = self.random.choice([1, 1, 2, 2, 3])
        needed = self.random.randrange(count)
        return "".join(self._atom(depth) + self._count(index != needed) for index in range(count))

    def _count(self, may_be_zero: bool) -> str:
        def between(text: str) -> str:
            return self._operator("{") + text + self._operator("}")

        counts = ["", "", "", "", self._operator("+"), self._operator("+")]
        if self.gnu:
            counts += [between(self.random.choice(["2", "1,3", "2,"]))]
        if may_be_zero:
            counts += ["*", "*", "*", self._operator("?"), self._operator("?")] + [between("0,2")] * self.gnu
        return self.random.choice(counts)

    def _atom(self, depth: int) -> str:
        roll = self.random.random()
        if roll < 0.2 and depth < 2 * self.gnu:
            branches = [self._branch(depth + 1) for _ in range(self.random.choice([1, 2, 2, 3]))]
            return self._operator("(") + self._operator("|").join(branches) + self._operator(")")
        if roll < 0.45:
            return self.random.choice(PLAIN_BRACKETS + GNU_BRACKETS * self.gnu)
        if roll < 0.55:
            return self.random.choice([".", "\\w", "\\s", "\\S", "\\W"] if self.gnu else ["."])
        if roll < 0.65:
            return self.random.choice([" ", "-", "\\.", "\\*", "\\[", "\\\\", ",", "="])
        return self.random.choice([word for word in WORDS if self.gnu or word.isascii()])


def subject(random: Random) -> str:
    """A short text, in the letters of the patterns."""
    if random.random() < 0.3:
        return command(random)[-300:]
    return "".join(random.choice(WORDS + WORDS[:6] + MARKS) for _ in range(random.randrange(14)))


def text(random: Random) -> str:
    """The text of a file. Now and then it is long enough for the fast engines."""
    if random.random() < 0.15:
        return "\n".join(line[-2500:] for line in lines(random).split("\n"))
    count = 300 if random.random() < 0.15 else random.randrange(12)
    return "\n".join(subject(random) for _ in range(count)) + random.choice(["\n", "\n", ""])
