"""JSON and class lists as people edit them."""

import json

import pytest

from spotting import SpottingError
from spotting.annotations import read_any
from spotting.annotations.classes import read_classes
from spotting.annotations.faults import listing_faults
from spotting.scoring.files import read_predictions

HEADS = {"action": {"labels": ["pass", "shot"]}, "team": {"labels": ["left", "right"]}}


@pytest.fixture
def saved(tmp_path):
    def saved(content):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / "a.json").write_text(text)
        return tmp_path / "a.json"

    return saved


def osl(*listed, labels=HEADS):
    events = [{"head": head, "label": label, "position_ms": ms} for head, label, ms in listed]
    return {"labels": labels, "data": [{"inputs": [{"path": "a.mp4"}], "events": events}]}


def noted(catalog):
    return [(event.label, event.notes) for event in catalog.entries[0].events]


def test_keys_labels_and_numbers_may_be_typed_loosely(saved, tmp_path):
    (tmp_path / "class.txt").write_text("Net cord\n7\n")
    events = [{"Frame": " 3 ", "label ": " net_cord"}, {"frame": 4.0, "LABEL": 7}]
    (entry,) = read_any(saved([{"Video": "cam\\a", "Events": events, "FPS": "25"}])).entries
    assert (entry.name, entry.rate) == ("cam/a", 25)
    assert [(event.label, event.at) for event in entry.events] == [("Net cord", 3), ("7", 4)]


def test_predictions_may_be_typed_loosely(saved):
    results = [
        {"Label": label, "position": "40", "half": "1", "confidence": "0.5", "team": " Right"}
        for label in ("Goal ", "Goal")
    ]
    first, _ = read_predictions(saved({"UrlLocal": "a\\b\\c\\", "predictions": results}))
    assert (first.name, first.classes, first.sides.tolist()) == ("a/b/c/1", ("Goal",), [1, 1])


def test_an_unshown_event_stays_unshown_in_any_case(saved):
    event = {"gameTime": "1 - 0:01.16", "label": "Goal", "visibility": "Not shown "}
    (found,) = read_any(saved({"annotations": [event]})).entries[0].events
    assert (found.notes["visibility"], found.at * 25) == ("not shown", 29)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"video": "a", "events": [{"frame": 1, "label": "x"}], "events": []}]', "comes twice"),
        ('[{"video": "a", "events": [], "Events": []}]', "two spellings"),
        ('[{"video": "a"}, {"video": "a"}]', "video is listed twice: 'a'"),
        ('[{"video": "a", "events": [{"frame": 1.5, "label": "x"}]}]', "'a', event 1: .*`frame`"),
        ('[{"video": "a\\ud83d"}]', "surrogate"),
        ('[{"video": "a"},\n]', "line (2 column 1|1 column 16)"),  # Python 3.13 names the comma
    ],
)
def test_what_is_doubtful_names_its_file_and_place(saved, text, message):
    with pytest.raises(SpottingError, match=rf"a\.json.*{message}"):
        read_any(saved(text))


def test_a_class_list_names_a_repeat(tmp_path):
    (tmp_path / "class.txt").write_bytes("\ufeffpe\u0301nalty \r\n\r\nb\r\npénalty\r\n".encode())
    with pytest.raises(SpottingError, match="line 4: 'pénalty' is on line 1 too"):
        read_classes(tmp_path / "class.txt")


@pytest.mark.parametrize(
    "content",
    [
        [{"video": "a", "events": [{"frame": at, "label": "x"} for at in (-1, 0, "soon")]}],
        osl(("action", "pass", -1), ("action", "pass", 0), ("action", "pass", None)),
        {"annotations": [{"gameTime": t, "label": "x"} for t in ("0:01", "1 - 0:00", "soon")]},
    ],
)
def test_listing_faults_reads_past_each(saved, content):
    with listing_faults() as faults:
        catalog = read_any(saved(content))
    assert catalog.counts().total() == 1 and len(faults) == 2
    assert " 1: " in faults[0] and " 3: " in faults[1]


def test_another_head_at_the_same_position_is_a_note(saved):
    listed = (
        ("team", "right", 0),
        ("Action", "pass", 0),
        ("action", "shot", 40),
        ("team", "left", 80),
    )
    catalog = read_any(saved(osl(*listed)), head="action")
    assert noted(catalog) == [("pass", {"team": "right"}), ("shot", {})]


def test_two_labels_of_another_head_are_not_chosen_between(saved, caplog):
    file = saved(osl(("action", "pass", 0), ("team", "left", 0), ("team", "right", 0)))
    assert noted(read_any(file, head="action")) == [("pass", {})]
    assert "1 events get no label under 'team'" in caplog.text


def test_no_event_vanishes_between_heads(saved, caplog):
    file = saved(osl(("acton", "pass", 0), (None, "dribble", 40), (None, "left", 40)))
    assert noted(read_any(file, head="action")) == [("dribble", {"team": "left"})]
    assert "1 events are not read as 'action'" in caplog.text and "'acton'" in caplog.text
    with pytest.raises(SpottingError, match="several heads: 'action', 'team'"):
        read_any(saved(osl(("action", "pass", 0), ("team", "left", 0), labels=[])))


def test_the_original_soccernet_file_loads_whole(reference):
    (file,) = (reference / "labels/soccernet_v2").rglob("Labels-v2.json")
    listed = json.loads(file.read_text())["annotations"]
    found = [(e.name[-1], x.label, x.at * 1000) for e in read_any(file).entries for x in e.events]
    assert found == [(a["gameTime"][0], a["label"], int(a["position"])) for a in listed]


@pytest.mark.parametrize(("split", "videos"), [("train", 74), ("val", 11), ("test", 24)])
def test_the_golf_labels_load_whole(reference, split, videos):
    catalog = read_any(reference / "golf" / f"{split}.json")
    assert catalog.counts() == dict.fromkeys(catalog.classes, videos)
