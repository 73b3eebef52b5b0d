"""Figures as Markdown, and as JSON."""

import json
from pathlib import Path
from statistics import median

from benchmarks.meters import say

RESULTS = Path(__file__).resolve().parent / "results"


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
