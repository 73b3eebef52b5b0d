"""Draws the results of benchmarks.burst as an SVG bar chart, which suits light and dark pages."""

import argparse
import json
from html import escape
from pathlib import Path
from statistics import median

from benchmarks.burst import MEASURES, seconds_of
from benchmarks.report import RESULTS, number
from benchmarks.systems import TITLES

WIDTH, BARS_LEFT, BARS_WIDTH, ROW, BAR = 720, 160, 400, 26, 16
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title { font-size: 15px } .title, .strong { font-weight: 600 } .note { font-size: 11px; fill: #59636e }
.page { fill: #fff } .owed { fill: #1a7f5a } .peer { fill: #b4bcc6 } .range { stroke: #1f2328 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .note { fill: #9198a1 } .range { stroke: #e6edf3 }
  .page { fill: #0d1117 } .owed { fill: #3fb98a } .peer { fill: #4d5662 }
}"""


def _text(x, y, words, kind="", anchor="start"):
    return f'<text x="{x:.0f}" y="{y}" class="{kind}" text-anchor="{anchor}">{escape(words)}</text>'


def _panel(top, seconds):
    """One size's bars, the soonest first, on a scale of their own that starts at zero."""
    scale = BARS_WIDTH / max(max(values) for values in seconds.values())
    owed = seconds.get(TITLES["owed"])
    for row, (title, values) in enumerate(sorted(seconds.items(), key=lambda each: median(each[1]))):
        y, is_owed = top + row * ROW, values is owed
        low, high = (BARS_LEFT + scale * end(values) for end in (min, max))
        words = f"{number(median(values))} s"
        if owed and not is_owed:
            words += f" ({median(values) / median(owed):.1f}x)"
        yield _text(BARS_LEFT - 10, y + 13, title, "strong" * is_owed, "end")
        yield (
            f'<rect x="{BARS_LEFT}" y="{y}" width="{scale * median(values):.1f}" height="{BAR}" rx="2"'
            f' class="{"owed" if is_owed else "peer"}"/>'
        )
        yield f'<path d="M{low:.1f} {y + BAR // 2}H{high:.1f}" class="range"/>'
        yield _text(high + 8, y + 13, words, "strong" * is_owed)


def draw(results, measure):
    seconds, caption = seconds_of(results, measure), MEASURES[measure][0]
    sizes = sorted({size for by_size in seconds.values() for size in by_size})
    shapes, y = [_text(16, 28, caption, "title")], 62
    for size in [size for size in sizes if size > 1] or sizes:
        found = {title: by_size[size] for title, by_size in seconds.items() if size in by_size}
        shapes += [_text(16, y, f"{size:,} jobs due at once", "strong"), *_panel(y + 12, found)]
        y += ROW * len(found) + 36
    shapes.append(_text(16, y - 6, "Shorter is better. Bars are medians; lines are ranges.", "note"))
    shapes.append(_text(16, y + 10, results["hardware"], "note"))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + 24}"'
        f' width="{WIDTH}" role="img">\n'
        f"<title>{caption}</title>\n<style>{STYLE}\n</style>\n"
        '<rect class="page" width="100%" height="100%" rx="6"/>\n' + "\n".join(shapes) + "\n</svg>\n"
    )


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.plot", description=__doc__)
    parser.add_argument("svg", type=Path)
    parser.add_argument("--results", type=Path, default=RESULTS / "burst.json")
    parser.add_argument("--measure", choices=MEASURES, default="last_start")
    options = parser.parse_args()
    options.svg.write_text(draw(json.loads(options.results.read_text()), options.measure))


if __name__ == "__main__":
    main()
