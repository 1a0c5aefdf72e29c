"""Draws the chart of docs/performance.md from that page's table: python3 -m bench.chart"""

import math
from html import escape

from .row import ROOT

PAGE = ROOT / "docs" / "performance.md"
CHART = PAGE.with_suffix(".svg")

# Rows of the table, and what the chart calls them.
SHOWN = {
    "coverage-many": "Merge 500 coverage runs, 1.6 GB",
    "real-cxx": "Merge 512 runs of C++ tests, 0.7 GB",
    "mixed-binaries": "Merge runs of many programs, 0.6 GB",
    "pgo-large": "Merge 32 PGO runs, 0.6 GB",
    "two tiny raw files": "Merge two tiny raw files",
    "indexed-shards": "Merge 16 indexed shards, 0.6 GB",
    "sample-text": "Merge 8 sample profiles, 0.6 GB",
    "fdata-lbr": "Merge 32 BOLT profiles, 2.2 GB",
    "stats": "Sum 5,000 files of compiler statistics",
}
WIDTH, LEFT, LONGEST, TOP, STEP = 835, 285, 360, 40, 26
STYLE = """\
text { font: 13px system-ui, sans-serif; fill: #59636e }
.title, .ratio { font-weight: 600; fill: #1f2328 }
rect { fill: #0969da }
@media (prefers-color-scheme: dark) {
  text { fill: #9198a1 } .title, .ratio { fill: #f0f6fc } rect { fill: #4493f8 }
}"""


def draw(page: str) -> str:
    rows = ([cell.strip() for cell in line.split("|")[1:]] for line in page.splitlines())
    found = {row[0]: row[1:4] for row in rows if row and row[0] in SHOWN}
    ratios = {name: float(found[name][2].split("x")[0]) for name in SHOWN}
    bars = sorted(ratios, key=ratios.__getitem__, reverse=True)
    height = TOP + STEP * len(bars)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}">',
        f"<style>{STYLE}</style>",
        f'<text class="title" x="{LEFT}" y="22">Times as fast as the tool that it replaces</text>',
    ]
    for number, name in enumerate(bars):
        ratio, label, (theirs, ours, _) = ratios[name], SHOWN[name], found[name]
        y, length = TOP + STEP * number, math.ceil(LONGEST * ratio / ratios[bars[0]])
        lines += [
            f'<text x="{LEFT - 10}" y="{y + 13}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{length}" height="17" rx="2"/>',
            f'<text x="{LEFT + length + 8}" y="{y + 13}"><tspan class="ratio">{ratio:.0f}×</tspan>'
            f'<tspan dx="8">{theirs} → {ours}</tspan></text>',
        ]
    return "\n".join([*lines, "</svg>\n"])


if __name__ == "__main__":
    CHART.write_text(draw(PAGE.read_text()))
