import csv
import json
from fractions import Fraction
from types import SimpleNamespace

import pytest

from spotting import SpottingError
from spotting.annotations import Catalog, Entry, Event
from spotting.annotations.bundles import read_bundle
from spotting.annotations.kitchens import read_epic, read_rulstm
from spotting.annotations.lists import read_list
from spotting.annotations.loose_spans import Reading, read_listing
from spotting.annotations.osl_clips import read_osl_clips
from spotting.annotations.segments import read_segments
from spotting.annotations.spans import spans_of
from spotting.annotations.vocabulary import Vocabulary
from spotting.sampling.picking import PickSettings
from spotting.sampling.regions import RegionSettings
from spotting.sampling.selection import Selector, few_shots
from tests import numbered


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


def vocabulary(catalog, *options):
    return Vocabulary.of([catalog], spans_of([catalog]), *options)


def select(catalog, frames=250, regions=RegionSettings()):  # noqa: B008
    """On imagined videos of 25 fps."""
    tracks = {entry.name: numbered.imagined_track(frames) for entry in catalog.entries}
    opener = SimpleNamespace(open=lambda entries: (tracks, {}))
    return Selector(vocabulary(catalog), regions, 1, opener).select(spans_of([catalog]))


def rows(catalog):
    return [(region.id, *region.span, *region.labels) for region in select(catalog).regions]


@pytest.mark.parametrize(
    "text",
    [
        "a b/c.mp4,3\nd.mp4,0\n",
        "\ufeffa b\\c.mp4 ; 3.0\r\n\r\nd.mp4;0",
        "a b/c.mp4 3\nd.mp4   0\n",
        "Clips\nPath,Label\na b/c.mp4,3\nd.mp4,0\n",
    ],
)
def test_lists(tmp_path, text):
    catalog = read_list(write(tmp_path, {"a.txt": text}), "a.txt")
    assert rows(catalog) == [("a b/c", 0, 10, 3), ("d", 0, 10, 0)]
    assert vocabulary(catalog).heads == {"label": ("0", "1", "2", "3")}


def test_dalis_ranges_may_come_on_only_some_lines(tmp_path):
    write(tmp_path, {"a.txt": "a.mp4 0\nb c.mp4 1 2 5\nd.mp4 1 -4\ne.mp4 -1 1 -1\nf.mp4 0 3 3\n"})
    spans = [("a", 0, 10, 0), ("b c", 2, 5, 1), ("d", 6, 10, 1), ("e", 1, 9, -1)]
    assert rows(read_list(tmp_path, "a.txt")) == spans
    in_frames = select(read_list(tmp_path, "a.txt", unit="frames"))
    assert [r.steps for r in in_frames.regions] == [
        range(250),
        range(2, 5),
        range(246, 250),
        range(1, 249),
    ]
    assert [each.id for each in in_frames.dropped] == ["f"]


def test_class_txt_names_the_numbers(tmp_path):
    write(
        tmp_path,
        {"class.txt": "run\nhigh jump\n", "a.txt": "a,1\nb,High_Jump\nc,0\n", "b.txt": "a,2"},
    )
    assert [row[-1] for row in rows(read_list(tmp_path, "a.txt"))] == [1, 1, 0]
    with pytest.raises(SpottingError, match=r"line 1.*not one of the 2"):
        read_list(tmp_path, "b.txt")


def test_a_folder_for_each_class(tmp_path):
    catalog = read_list(write(tmp_path, {"train/run/a.mp4": "", "train/jump/a.mp4": ""}), "train")
    assert rows(catalog) == [("jump/a", 0, 10, 0), ("run/a", 0, 10, 1)]


def test_shots_follow_from_the_seed_and_more_include_fewer(tmp_path):
    lines = [f"{n}.mp4,{n % 3}\n" for n in range(60)]
    write(tmp_path, {"a.txt": "".join(lines), "b.txt": "".join(lines[::-1])})

    def shots(count, seed, file="a.txt"):
        return {
            s.id for s in few_shots(spans_of([read_list(tmp_path, file)]), "label", count, seed)
        }

    assert sorted(int(name) % 3 for name in shots(2, 0)) == [0, 0, 1, 1, 2, 2]
    assert shots(2, 1) != shots(2, 0) == shots(2, 0, "b.txt") < shots(4, 0)


def test_events_last_until_the_next():
    events = (Event("b", 50), Event("a", 25), Event("a", 100))
    catalog = Catalog(("a", "b"), (Entry("v", None, events),))
    assert rows(catalog) == [("v#0", 1, 2, 0), ("v#1", 2, 4, 1)]


def test_osl_clips_have_a_head_for_each_label(tmp_path):
    heads = {
        "action": {"labels": ["dive", "push"]},
        "card": {"type": "Single_Label", "labels": ["no", "yes"]},
    }
    heads["tags"] = {"type": "multi_label", "labels": ["x"]}
    views = [{"type": "video", "path": "a.mp4"}, {"type": " Video", "path": "b.mp4"}]
    data = [{"id": "one", "inputs": views, "labels": {"card": {"label": "yes"}}}]
    write(tmp_path, {"a.json": json.dumps({"labels": heads, "data": data})})
    for catalog in (
        read_osl_clips(tmp_path, "a.json"),
        read_listing(tmp_path / "a.json", Reading()),
    ):
        assert rows(catalog) == [("one#0", 0, 10, -1, 1), ("one#1", 0, 10, -1, 1)]
    assert vocabulary(catalog, ["card"]).heads == {"card": ("no", "yes")}


def test_real_osl_clips(reference):
    file = reference / "labels/osl/classification_test.json"
    spans = {span.id: span.labels for span in spans_of([read_osl_clips(file.parent, file.name)])}
    truth = json.loads(file.read_text())["data"]
    assert len(spans) == 706
    assert spans == {s["id"]: {h: v["label"] for h, v in s["labels"].items()} for s in truth}


def test_segments_find_their_videos_in_the_first_folder_that_has_them(tmp_path):
    table = "Video;Start;End;Label;Verb;Narration\na;0:01,5;2;x;cut;hello\nb;3;4;;put;\n"
    write(tmp_path, {"a.csv": table, "one/b.mp4": "", "two/a.mp4": "", "two/b.mp4": ""})
    catalog = read_segments(tmp_path, "a.csv", videos=["one", "two"])
    assert [entry.path.parent.name for entry in catalog.entries] == ["two", "one"]
    assert rows(catalog) == [("a", 1.5, 2, 0, 0), ("b", 3, 4, -1, 1)]
    assert select(catalog).regions[0].text == "hello"


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("a,2,1,x,", "ends before it starts"),
        ("a,1,2,x,7\nb,1,2,x,7", "have the id '7'"),
        ("a,1,2,Cut egg,\nb,1,2,cut_egg,", "several spellings"),
    ],
)
def test_faulty_segments(tmp_path, table, cause):
    write(tmp_path, {"a.csv": f"video,start,end,label,id\n{table}"})
    with pytest.raises(SpottingError, match=cause):
        vocabulary(read_segments(tmp_path, "a.csv"))


EPIC_55 = {
    "train.csv": "uid,participant_id,video_id,narration,start_timestamp,stop_timestamp,start_frame,"
    "stop_frame,verb,verb_class,noun,noun_class,all_nouns,all_noun_classes\n"
    "7,P90,P90_01,lid up,00:00:01.50,00:00:03.25,0,0,raise,1,lid,0,\"['lid', 'pan']\",\"[0, 1]\"\n"
    "8,P90,P90_01,cut pan,00:00:04.00,00:00:05.00,0,0,cut,0,pan,1,['pan'],[1]\n",
    "test.csv": "uid,participant_id,video_id,start_timestamp,stop_timestamp\n"
    "9,P90,P90_01,00:00:06.00,00:00:07.00\n",
    "EPIC_verb_classes.csv": "verb_id,class_key,verbs\n0,cut,x\n1,lift,x\n",
    "EPIC_noun_classes.csv": "noun_id,class_key,nouns\n0,lid,x\n1,pan,x\n",
    "EPIC_many_shot_verbs.csv": "verb_class,verb\n1,lift\n",
    "actions.csv": "id,action,verb,noun\n0,cut_lid,0,0\n1,lift_lid,1,0\n",
    "videos/P90/P90_01.MP4": "",
}


def test_epic_55(tmp_path):
    catalog = read_epic(write(tmp_path, EPIC_55), "train.csv")
    assert catalog.entries[0].path == tmp_path / "videos/P90/P90_01.MP4"
    assert rows(catalog) == [("7", 1.5, 3.25, 1, 1, 0), ("8", 4, 5, -1, 0, 1)]
    known = vocabulary(catalog)
    assert known.heads["action"] == ("cut lid", "lift lid")
    assert known.parts == {"verb": (0, 1), "noun": (0, 0)}
    assert known.subsets == {"many_shot": {"verb": (1,), "action": (1,)}}
    assert rows(read_listing(tmp_path / "test.csv", Reading())) == [("9", 6, 7, -1, -1, -1)]


@pytest.mark.parametrize(("comma", "end"), [(", ", "\n"), ("\t", "\n"), (",", ",\r\n")])
def test_rulstm_and_egtea(tmp_path, comma, end):
    table = "00012, OP09-R01-Soup, 45, 90, 3, 11, 1\n00013, OP09-R01-Soup, 90, 120, 0, 2, 0\n"
    table = table.replace(", ", comma).replace("\n", end)
    write(
        tmp_path, {"a.csv": table, "actions.csv": "0, 0_2, Open/Close_fridge\n1, 3_11, Cut_leek\n"}
    )
    for catalog in (read_rulstm(tmp_path, "a.csv"), read_listing(tmp_path / "a.csv", Reading())):
        assert rows(catalog) == [("00012", 1.5, 3, 1, 3, 11), ("00013", 3, 4, 0, 0, 2)]
    assert vocabulary(catalog).parts == {"verb": (0, 3), "noun": (2, 11)}
    assert catalog.classes == ("Open/Close_fridge", "Cut_leek")


BUNDLES = {
    "frames": {
        "a.bundle": "#bundle\n./data/groundTruth/rgb-01-1.txt\n",
        "groundTruth/rgb-01-1.txt": "SIL\n" * 3 + "cut\n" * 6,
        "videos/rgb-01-1.avi": "",
    },
    "stamps": {
        "a.bundle": "#\nrgb-01-1.txt\n",
        "groundTruth/01-1-activityAnnotation.txt": "10 18 all\n10 12 SIL_prep\n13 18 cut_core\n",
        "timestamps/timestamps-01-1.txt": "".join(f"{10 + n} {n}.pgm\n" for n in range(9)),
        "videos/rgb-01-1.avi": "",
    },
    "ranges": {
        "a.bundle": "#\nP03_stereo01_P03_tea.txt\n",
        "videos/P03/stereo/P03_tea_ch0.avi.labels": "1-3 SIL \n4-9 cut\n",
        "videos/P03/stereo/P03_tea_ch0.avi": "",
    },
}


@pytest.mark.parametrize("form", BUNDLES)
def test_salads_and_breakfast(tmp_path, form):
    write(tmp_path, BUNDLES[form] | {"mapping.txt": "0 cut\n1 SIL\n"})
    catalog = read_bundle(tmp_path, "a.bundle", rate=15, form=form)
    assert catalog.entries[0].path.exists()
    assert [row[1:] for row in rows(catalog)] == [(0, 0.2, 1), (0.2, 0.6, 0)]


def test_an_empty_file_of_frame_labels_is_named(tmp_path):
    write(tmp_path, {"a.bundle": "a.txt", "mapping.txt": "0 cut", "groundTruth/a.txt": ""})
    with pytest.raises(SpottingError, match=r"a\.txt is empty"):
        read_bundle(tmp_path, "a.bundle", rate=15)


def test_all_of_epics_validation_table_against_plain_arithmetic(reference):
    file = reference / "labels/epic_kitchens_100/EPIC_100_validation.csv"
    catalog, settings = read_epic(file.parent, file.name), RegionSettings(gap=1, observe=2.5)
    selection, known = select(catalog, 25 * 3600, settings), vocabulary(catalog)
    regions = {region.id: region for region in selection.regions}
    with file.open() as lines:
        table = list(csv.DictReader(lines))
    assert len(regions) + len(selection.dropped) == len(table) == 9668
    assert [len(known.heads[head]) for head in ("verb", "noun")] == [97, 300]
    assert len(known.subsets["tail"]["verb"]) == 86
    early = set()
    for row in table:
        hours, minutes, seconds = row["start_timestamp"].split(":")
        end = (int(hours) * 60 + int(minutes)) * 60 + Fraction(seconds) - 1
        if end < Fraction(1, 30):
            early.add(row["narration_id"])
            continue
        region, last = regions[row["narration_id"]], -(-end * 25 // 1) - 1
        assert (region.start, region.end) == pytest.approx((end - 2.5, end), abs=1e-9)
        assert region.labels[1:] == (int(row["verb_class"]), int(row["noun_class"]))
        assert (
            tuple(known.parts[head][region.labels[0]] for head in known.parts) == region.labels[1:]
        )
        picked = PickSettings(3, "strided", "last", 1).clip(region).frames.tolist()
        assert picked == [max(last - back, last % 25) for back in (50, 25, 0)]
    assert early == {each.id for each in selection.dropped}
