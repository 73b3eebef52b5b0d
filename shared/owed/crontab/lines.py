"""A crontab's lines: comments, variables and entries."""

import re
from dataclasses import dataclass, field

_VARIABLE = re.compile(r"""("[^"=]+"|'[^'=]+'|[^ \t=]+)[ \t]*=(.*)""")
# cronie lets a dash before the schedule keep an entry out of the system log.
_ENTRY = re.compile(r"-?(@[A-Za-z]+|[0-9*~]\S*(?:[ \t]+\S+){4})[ \t]+(.+)")
_HEADING = re.compile(r"\bdow\s+(user\S*\s+)?command|\*\s+\*\s+(user\S*\s+)?command to be executed", re.I)
_DISABLED = re.compile(r"\w+=|@[a-z]+\s|(?:[0-9*][0-9*,/-]*\s+){3}")


@dataclass(frozen=True)
class Variable:
    line: int
    name: str
    value: str


@dataclass(frozen=True)
class Entry:
    line: int
    schedule: str
    rest: str
    """All that follows the schedule: in the system format, the user comes first."""
    comment: str


@dataclass
class Crontab:
    items: list[Variable | Entry] = field(default_factory=list)
    unreadable_lines: list[int] = field(default_factory=list)
    headings_with_user: set[bool] = field(default_factory=set)
    """For the comments that name the columns: whether they name a user column."""

    @property
    def entries(self) -> list[Entry]:
        return [item for item in self.items if isinstance(item, Entry)]


def read_lines(text: str) -> Crontab:
    crontab = Crontab()
    comment: list[str] = []
    for number, written in enumerate(re.split(r"\r\n?|\n", text), start=1):
        line = written.lstrip(" \t")
        if line.startswith("#"):
            words = line.strip("# \t")
            if heading := _HEADING.search(words):
                crontab.headings_with_user.add(any(heading.groups()))
            if heading or _DISABLED.match(words):
                comment.clear()
            elif any(char.isalnum() for char in words):
                comment.append(words)
            continue
        if variable := _VARIABLE.fullmatch(line):
            crontab.items.append(Variable(number, _unquoted(variable[1]), _unquoted(variable[2])))
        elif entry := _ENTRY.fullmatch(line):
            schedule = " ".join(entry[1].lower().split())
            crontab.items.append(Entry(number, schedule, entry[2], " ".join(comment)))
        elif line.strip():
            crontab.unreadable_lines.append(number)
        comment.clear()
    return crontab


def _unquoted(text: str) -> str:
    text = text.strip(" \t")
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text


def split_at_percent(text: str) -> tuple[str, str | None]:
    """The command and its input: the first bare % ends the command, and each later one is a line break."""
    pieces: list[list[str]] = [[]]
    for token in re.findall(r"\\.?|%|[^\\%]+", text):
        if token == "%":
            pieces.append([])
        else:
            pieces[-1].append("%" if token == r"\%" else token)
    command, *rest = ("".join(piece) for piece in pieces)
    if not rest:
        return command, None
    stdin = "\n".join(rest)
    return command, stdin if not stdin or stdin.endswith("\n") else f"{stdin}\n"
