"""The chart of the page on performance."""

import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_chart_shows_the_tables():
    chart = runpy.run_path(str(ROOT / "bench/chart.py"))
    page = (ROOT / "docs/performance.md").read_text()
    assert len(chart["rows"](page)) > 20
    assert chart["draw"](page) == (ROOT / "docs/performance.svg").read_text(), "run bench/chart.py"
