import json
import re
import shlex
import statistics
from pathlib import Path

import pytest

from spotting.cli.main import run
from tests import numbered
from tests.cli.commands import QUICK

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


def test_the_table_of_recipes_is_the_recorded_results():
    page = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
    recorded = json.loads((ROOT / "benchmarks/results/recipes/golf.json").read_text())
    for name, runs in recorded.items():
        columns = ([each[key] for each in runs] for key in runs[0] if "mAP" in key)
        cells = (
            f"{100 * statistics.mean(c):.1f} ± {100 * statistics.stdev(c):.1f}" for c in columns
        )
        assert f"| `{name}` | {len(runs)} | {' | '.join(cells)} |" in page


def test_the_cost_of_the_store_is_the_recorded_result():
    trials = json.loads((ROOT / "benchmarks/results/fidelity/golf.json").read_text())
    gaps = [
        [100 * (t["store"][key] - t["video"][key]) for t in trials] for key in trials[0]["video"]
    ]
    cells = (f"{statistics.mean(g):+.2f} ± {statistics.stdev(g) / len(g) ** 0.5:.2f}" for g in gaps)
    assert f"| {' | '.join(cells)} |" in (ROOT / "docs/performance.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", ["README.md", "docs/own-data.md"])
def test_a_newcomers_commands_lead_to_a_report(page, tmp_path, monkeypatch):
    """As written, but for a model and a schedule that take a second."""
    monkeypatch.chdir(tmp_path)
    for number in range(5):
        numbered.video(tmp_path / f"DIR/videos/{number}.mp4", 20 + number, (32, 32))
    rows = "".join(f"{n}.mp4,0.2,serve\n{n}.mp4,00:00.6,bounce\n" for n in range(5))
    Path("DIR/events.csv").write_text("video,time,label\n" + rows)
    numbered.video(tmp_path / "new.mp4", 30, (32, 32))
    text = (ROOT / page).read_text(encoding="utf-8")
    for line in "".join(re.findall(r"```bash\n(.*?)```", text, re.S)).splitlines():
        _, command, *options = shlex.split(line)
        run(command, options + QUICK * (command == "train"))
    for example in re.findall(r"```python\n(.*?)```", text, re.S):
        exec(example, {})
    assert "spotting report" in Path("report.html").read_text(encoding="utf-8")
    assert Path("OUT/events.csv").read_text().startswith("video,time")
