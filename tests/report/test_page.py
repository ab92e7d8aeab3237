"""What the page says of the predictions."""

import json

import numpy as np
import pytest

from spotting.cli.main import run
from spotting.video import open_video
from tests import numbered
from tests.report.folders import prediction, report, write, write_truth


def settled(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page


def texts(page, selector):
    return settled(page).locator(selector).all_text_contents()


def figures(page):
    return dict(zip(texts(page, "#figures dt"), texts(page, "#figures dd"), strict=True))


def counts(page):
    return [int(figures(page)[name]) for name in ("Hits", "False alarms", "Misses")]


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """An exact hit, one two frames late, a weak one, a kick taken for a pass, a false alarm."""
    root = tmp_path_factory.mktemp("judged")
    video = numbered.video(root / "videos/a.mp4", 100)
    peaks = [(10, 0, 0.9), (32, 1, 0.8), (50, 0, 0.3), (70, 1, 0.7), (90, 0, 0.95)]
    found = [prediction("a", peaks, clock=open_video(video).clock), prediction("b", [(5, 0, 0.6)])]
    events = {"a": [(10, "kick"), (30, "pass"), (50, "kick"), (70, "kick")], "c": [(1, "pass")]}
    return report(write(root / "out", found), f"truth={write_truth(root / 't.json', events)}")


def test_counts_follow_the_threshold_the_tolerance_and_the_class(show, judged):
    page = show(judged)
    assert counts(page) == [1, 3, 4]
    assert "1 event of videos that have no predictions" in page.inner_text("#caveat")
    page.select_option("#tolerance", "2")
    assert counts(page) == [2, 2, 3]
    assert texts(page, "#events span:is(.hit, .alarm, .missed)") == [
        *("hit", "2 late", "miss", "miss", "false alarm", "false alarm")
    ]
    page.fill("#threshold", "0.25")
    assert counts(page) == [3, 2, 2]
    assert [figures(page)[name] for name in ("Precision", "Recall", "F1")] == ["60.0"] * 3
    page.click("#classes tr:has-text('pass')")
    assert counts(page) == [1, 1, 1]
    page.check("#mistakesOnly")
    assert texts(page, "#events .score") == ["0.70"]


def test_confusions_timing_and_curves(show, judged):
    page = show(judged, "#tolerance=2")
    assert texts(page, "#confusions td") == [*("1", "1", "1"), *("", "1", "1"), *("1", "", "")]
    assert [bar for bar in texts(page, "#timing rect") if "0 hits" not in bar] == [
        *("0: 1 hit", "+2: 1 hit")
    ]
    # Kick: wrong, right, right, of three events. The plot is 342 x 230, from (46, 240).
    outline = page.locator("#curves .curve").first.get_attribute("d")
    assert outline == "M46 240L160 125L274 87"


def test_the_worst_mistakes_are_pictured_and_lead_to_their_frames(show, judged):
    page = show(judged, "#tolerance=2")
    assert texts(page, "#misses small") == ["68", "70", "72", "48", "50", "52"]
    assert texts(page, "#falseAlarms small") == ["88", "90", "92", "68", "70", "72"]
    pixels = page.locator("#misses img").first.evaluate(
        """image => {
          const context = new OffscreenCanvas(8, 8).getContext("2d");
          context.drawImage(image, 0, 0, 8, 8);
          return [...context.getImageData(0, 0, 8, 8).data];
        }"""
    )
    assert numbered.numbers(np.reshape(pixels, (1, 8, 8, 4))) == [68]
    page.keyboard.press("]")
    page.wait_for_selector("#name :text-is('b')")
    page.click("#falseAlarms .mistake")
    page.wait_for_selector('#stage[data-shown="90"]')
    assert page.inner_text("#name") == "a"


@pytest.mark.parametrize("options", [[], ["metric=at1", "grid=25"]])
def test_the_figures_are_those_of_score(show, tmp_path, options):
    random = np.random.default_rng(0)
    found, events = [], {}
    for name in "abc":
        places = random.integers((50, 2), size=(60, 2)).tolist()
        found.append(prediction(name, [(*place, random.random()) for place in places], stride=2))
        events[name] = [(frame, ("kick", "pass")[frame % 2]) for frame in range(1, 100, 7)]
    (tmp_path / "class.txt").write_text("pass\nkick\n")
    folder = write(tmp_path / "out", found)
    options = [f"truth={write_truth(tmp_path / 'truth.json', events)}", *options]
    run("score", [f"predictions={folder}", f"output={tmp_path}/score.json", *options])
    scores = json.loads((tmp_path / "score.json").read_text())
    page = show(report(folder, *options))
    for key in scores["per_class"]:
        assert figures(page)[key] == f"{100 * scores[key]:.2f}"
    first = next(iter(scores["per_class"].values()))
    assert texts(page, "#classes td:nth-child(3)") == [f"{100 * ap:.2f}" for ap in first.values()]


def test_without_truth_or_video_it_opens_on_the_events_of_the_table(show, tmp_path):
    found = prediction("a", [(10, 0, 0.31), (20, 1, 0.304), (30, 1, 0.302)], threshold=0.303)
    with_team = write(tmp_path, [found], edit=lambda v: v["events"][0].update(team="left"))
    page = show(report(with_team))
    assert texts(page, "#events .name") == ["kick left", "pass"]
    assert "not found" in page.inner_text("#notice")
    assert not page.is_visible("#curves")
    page.keyboard.press("n")
    assert texts(page, "#lanes .hint") == ["0.31", "0.00"]


def test_names_stay_text(show, tmp_path):
    names = ["</script><b id=made>", '"><img id=made src=x>', "<!-- $blocks ${style} &amp; é"]
    peaks = [(10 * label, label, 0.9) for label in range(3)]
    found = [prediction(name.replace("/", ""), peaks, classes=names) for name in names]
    folder = write(
        tmp_path / "<i id=made>", found, edit=lambda v: v["events"][0].update(x=names[0])
    )
    truth = write_truth(tmp_path / "t.json", {found[0].name: [(50, name) for name in names]})
    page = show(report(folder, f"truth={truth}"))
    page.hover("#plot")
    assert page.locator("#made").count() == 0
    assert page.inner_text("#title") == folder.name
    assert texts(page, "#videos .name") == [video.name for video in found]
    for place in ("#lanes .name", "#classes .name", "#curves title", "#misses b"):
        assert sorted(texts(page, place)) == sorted(names)
    assert texts(page, "#events .name")[0] == f"{names[0]} {names[0]}"


def test_a_long_list_makes_only_the_rows_in_view(show, tmp_path):
    page = show(report(write(tmp_path, [prediction(f"clip {n}") for n in range(200)])))
    assert len(texts(page, "#videos .row")) < 40
    page.locator("#videos").evaluate("list => list.scrollTop = list.scrollHeight")
    page.click("#videos .row:has-text('clip 199')")
    page.wait_for_selector("#name :text-is('clip 199')")
    page.fill("#search", "77 CLIP")
    assert texts(page, "#videos .name") == ["clip 77", "clip 177"]
