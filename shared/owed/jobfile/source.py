"""A file that a person wrote: its text, and errors that point at its lines."""

from pathlib import Path
from typing import NamedTuple

from owed.errors import Invalid
from owed.terminal import printable

_MOST_LISTED = 100


class Problem(NamedTuple):
    line: int
    key: str
    cause: str


def read_text(path: Path, most_bytes: int) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise Invalid(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > most_bytes:
        raise Invalid(f"{path}: the file is larger than the limit of {most_bytes // 2**20} MiB")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Invalid(f"{path}:{line}: the file is not UTF-8 text; save it as UTF-8") from None


def refusal(name: str, problems: list[Problem]) -> Invalid:
    """One error that lists the problems in the file's order, as `file:line: key: cause`."""
    ordered = sorted(dict.fromkeys(problems), key=lambda problem: problem.line)
    lines = [
        printable(": ".join(filter(None, (f"{name}:{line}", key[:300], cause[:600]))))
        for line, key, cause in ordered[:_MOST_LISTED]
    ]
    if len(ordered) > _MOST_LISTED:
        lines.append(f"and {len(ordered) - _MOST_LISTED:,} more errors")
    return Invalid("\n".join(lines))
