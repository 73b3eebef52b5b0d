"""Everything that reaches the terminal passes through here, where users' text is made harmless."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import typer

from owed.terminal import printable

if TYPE_CHECKING:
    from pydantic import BaseModel

Model = TypeVar("Model", bound="BaseModel")

_ROWS_AT_ONCE = 1_000


@dataclass
class _Choice:
    json: bool = False


choice = _Choice()
"""Whether `--json` was given."""


class Tinted(NamedTuple):
    """Text in a colour, or `bold` or `dim`. The text alone must say everything."""

    text: str
    tint: str


Cell = str | Tinted


def printable_lines(text: str) -> str:
    """Like `printable`, but line ends and tabs are kept."""
    lines = text.replace("\r\n", "\n").split("\n")
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in lines)


def write(text: str) -> None:
    """Print text that is already harmless, as it is."""
    sys.stdout.write(text)
    sys.stdout.flush()


def say(*cells: Cell) -> None:
    """One line for people. It is never wrapped or cut, and `--json` leaves it out."""
    if not choice.json:
        coloured = _coloured()
        write(" ".join(_painted(_text(cell), cell, coloured) for cell in cells).rstrip() + "\n")


def complain(message: str) -> None:
    """A note or an error, kept out of the way of whatever reads the output."""
    print(printable_lines(message), file=sys.stderr, flush=True)


def emit(objects: "Iterable[BaseModel | dict[str, Any]]") -> None:
    """One JSON object a line, in ASCII, since JSON would leave some control characters as they are."""
    remaining = iter(objects)
    while batch := list(islice(remaining, _ROWS_AT_ONCE)):
        lines = (
            json.dumps(each, separators=(",", ":"))
            if isinstance(each, dict)
            else each.model_dump_json(ensure_ascii=True)
            for each in batch
        )
        write("\n".join(lines) + "\n")


def listing(
    items: Iterable[Model], headings: Sequence[str], cells: Callable[[Model], Sequence[Cell]], *, empty: str
) -> None:
    """The items as JSON, or as a table."""
    if choice.json:
        emit(items)
    elif not table(headings, map(cells, items)):
        say(empty)


def table(headings: Sequence[str], rows: Iterable[Sequence[Cell]], *, indent: str = "") -> int:
    """Print rows as they come, and count them. Rich's tables need seconds for thousands, and wrap them."""
    remaining, printed, coloured = iter(rows), 0, _coloured()
    widths: dict[int, int] = {}
    while batch := list(islice(remaining, _ROWS_AT_ONCE)):
        heading = [[Tinted(each.upper(), "dim") for each in headings]] if headings and not printed else []
        printed += len(batch)
        texts = [[(_text(cell), cell) for cell in row] for row in (*heading, *batch)]
        for column, cells in enumerate(zip(*texts, strict=True)):
            widths[column] = max(widths.get(column, 0), *(len(text) for text, _ in cells))
        lines = (
            "  ".join(
                _painted(text, cell, coloured) + " " * (widths[column] - len(text))
                for column, (text, cell) in enumerate(row)
            )
            for row in texts
        )
        write("".join(f"{indent}{line.rstrip()}\n" for line in lines))
    return printed


def facts(values: dict[str, Cell | None]) -> None:
    """Labelled values, one a line. Those that do not apply are left out."""
    table((), ((Tinted(label, "dim"), value) for label, value in values.items() if value), indent="  ")


def _text(cell: Cell) -> str:
    return printable(cell if isinstance(cell, str) else cell.text)


def _coloured() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _painted(text: str, cell: Cell, coloured: bool) -> str:
    if isinstance(cell, str) or not (coloured and text):
        return text
    if cell.tint in ("bold", "dim"):
        return typer.style(text, bold=cell.tint == "bold" or None, dim=cell.tint == "dim" or None)
    return typer.style(text, fg=cell.tint)
