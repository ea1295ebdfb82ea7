"""Draws docs/performance.svg from the rows of docs/performance.md that have a peer and a target."""

import math
import re
from html import escape
from pathlib import Path
from typing import NamedTuple

DOCS = Path(__file__).parents[1] / "docs"
NAMES, PER_DOUBLING, ROW = 300, 56, 22
LEAST, MOST = -1, 8  # The axis runs from half the peer's speed to 256 times it.


class Row(NamedTuple):
    name: str
    speed: float  # How many times as fast as the peer.
    target: float
    is_met: bool


def rows(page: str) -> list[Row]:
    pattern = r"^\| ([^|]+) \|.*\| ([\d.]+) × (faster|peer) \| (?:at most )?([\d.]+): (.+) \|$"  # noqa: RUF001
    found = []
    for name, ratio, way, target, verdict in re.findall(pattern, page, re.MULTILINE):
        power = 1 if way == "faster" else -1
        found.append(Row(name, float(ratio) ** power, float(target) ** power, verdict == "met"))
    return found


def place(speed: float) -> int:
    return round(NAMES + (min(max(math.log2(speed), LEAST), MOST) - LEAST) * PER_DOUBLING)


def draw(page: str) -> str:
    bars = rows(page)
    width, bottom, even = place(2**MOST) + 60, (len(bars) + 2) * ROW, place(1)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 30}"'
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{place(2**LEAST)}" y="20">Speed as a multiple of the peer\'s.'
        " The mark is the target, and orange misses it.</text>",
    ]
    for power in range(LEAST, MOST + 1):
        x = place(2**power)
        parts.append(f'<path d="M{x} {2 * ROW - 6}V{bottom}" stroke="#ddd"/>')
        parts.append(f'<text x="{x}" y="{bottom + 16}" text-anchor="middle">{2**power}</text>')
    for index, bar in enumerate(bars):
        y, end, mark = (index + 2) * ROW, place(bar.speed), place(bar.target)
        colour = "#2a6fb0" if bar.is_met else "#e08a1e"
        parts += [
            f'<text x="{NAMES - 8}" y="{y + 11}" text-anchor="end">{escape(bar.name)}</text>',
            f'<path d="M{even} {y + 7}H{end}" stroke="{colour}" stroke-width="14"/>',
            f'<path d="M{mark} {y - 2}v18" stroke="black" stroke-width="2"/>',
            f'<text x="{max(end, even, mark) + 6}" y="{y + 11}">{bar.speed:.3g}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "performance.svg").write_text(draw((DOCS / "performance.md").read_text()))
