"""Figures as Markdown, and as JSON."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from benchmarks.meters import say

RESULTS = Path(__file__).resolve().parent / "results"


@dataclass
class Figure:
    """`met` is None where there is no target to meet."""

    what: str
    measured: str
    target: str = ""
    met: bool | None = None
    values: list = field(default_factory=list)
    """What the figure was made from, for the JSON."""

    def row(self):
        return [self.what, self.measured, self.target, {True: "yes", False: "NO", None: ""}[self.met]]


def under(what, values, limit, unit):
    """The median of the values, against a limit."""
    return Figure(what, f"{spread(values)} {unit}", f"under {limit:,} {unit}", median(values) < limit, values)


def noted(what, values, unit):
    return Figure(what, f"{spread(values)} {unit}", values=values)


def number(value):
    """Three significant digits, or all the whole ones."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}" if value >= 0.1 else f"{value:.3f}"


def spread(values):
    """The median, and the range if there is one."""
    middle = number(median(values))
    return f"{middle} ({number(min(values))}-{number(max(values))})" if len(values) > 1 else middle


def table(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines) + "\n"


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=1) + "\n")
    say(f"wrote {path}")
