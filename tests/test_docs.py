import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_the_performance_tables_are_the_recorded_results():
    recorded = {}
    for file in (ROOT / "benchmarks/results").glob("*.json"):
        recorded |= {k: v for k, v in json.loads(file.read_text()).items() if k != "machine"}
    rows = re.findall(
        r"^\| `(\w+)` \|.*\|(.*)\|(.*)\|$", (ROOT / "docs/performance.md").read_text(), re.M
    )
    shown = {
        key: {
            side: float(cell.replace(",", "")) if cell.strip() else None
            for side, cell in zip(("ours", "peer"), cells, strict=True)
        }
        for key, *cells in rows
    }
    assert shown == recorded


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
