import json
import zipfile
from fractions import Fraction

import pytest

from spotting import SpottingError
from spotting.annotations import Catalog, read_any, read_e2e, read_files, read_osl, read_soccernet
from spotting.annotations.soccernet import official_games


def save(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content), encoding)


def events(entry):
    return [(event.label, event.at) for event in entry.events]


def newer(*listed, heads=None, **sample):
    heads = heads or {"action": ["shot", "pass"]}
    return {
        "labels": {
            name: {"type": "single_label", "labels": names} for name, names in heads.items()
        },
        "data": [
            {
                "inputs": [{"type": "video", "path": "clips\\m 1.mp4"}],
                "events": [{"head": h, "label": name, "position_ms": ms} for h, name, ms in listed],
                **sample,
            }
        ],
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_newer_osl_form(tmp_path, encoding):
    save(tmp_path / "valid.json", newer(("action", "pass", "1160")), encoding)
    catalog = read_osl(tmp_path, "val.json")
    (entry,) = catalog.entries
    assert catalog.classes == ("shot", "pass")
    assert (entry.name, entry.path) == ("clips/m 1", tmp_path / "clips/m 1.mp4")
    assert events(entry) == [("pass", Fraction(29, 25))]


def test_the_older_osl_form(tmp_path):
    annotation = {"label": "Foul", "position": 61480, "team": "home", "visibility": "not shown"}
    videos = [{"path": "a.mkv", "annotations": [annotation]}, {"path_video": "b.mkv"}]
    save(tmp_path / "a.json", {"labels": ["Goal", "Foul"], "videos": videos})
    first, second = read_osl(tmp_path, "a.json").entries
    assert events(first) == [("Foul", Fraction("61.48"))] and events(second) == []
    assert first.events[0].notes == {"team": "home", "visibility": "not shown"}


def test_heads_are_kept_apart(tmp_path):
    heads = {"action": ["pass"], "team": ["left", "right"]}
    save(tmp_path / "a.json", newer(("action", "pass", 0), ("team", "left", 1000), heads=heads))
    catalog = read_osl(tmp_path, "a.json", head="team")
    assert (catalog.classes, events(catalog.entries[0])) == (("left", "right"), [("left", 1)])
    for head in (None, "player"):
        with pytest.raises(SpottingError, match="'action', 'team'"):
            read_osl(tmp_path, "a.json", head=head)


def test_status_and_intervals(tmp_path):
    def read(**metadata):
        save(tmp_path / "a.json", newer(("action", "pass", 2500), metadata=metadata))
        return read_osl(tmp_path, "a.json").entries

    assert read(annotation_status="excluded") == ()
    assert read(annotation_status="unlabeled")[0].events is None
    spans = [{"start_time_ms": t, "end_time_ms": t + 1000, "period": "H"} for t in (0, 2000)]
    first, second = read(intervals=spans)
    assert (second.name, second.interval) == ("clips/m 1.interval-02-H", (2, 3))
    assert (events(first), events(second)) == ([], [("pass", 2.5)])
    with pytest.raises(SpottingError, match="not in exactly one interval"):
        read(intervals=spans[:1])


@pytest.mark.parametrize("position", ["soon", -5, None])
def test_a_bad_time_names_its_file_and_place(tmp_path, position):
    save(tmp_path / "a.json", newer(("action", "pass", position)))
    with pytest.raises(SpottingError, match=r"a\.json.*position_ms"):
        read_osl(tmp_path, "a.json")


def test_merged_files_must_agree_on_classes_and_not_repeat_videos(tmp_path):
    with pytest.raises(SpottingError, match="not all have 'b'"):
        Catalog.merge([Catalog(("a",), ()), Catalog(("a", "b"), ())])
    save(tmp_path / "a.json", newer())
    with pytest.raises(SpottingError, match="video is listed twice"):
        Catalog.merge([read_osl(tmp_path, "a.json")] * 2)


def test_e2e_finds_videos_and_frame_folders(tmp_path):
    (tmp_path / "class.txt").write_bytes(b"\xef\xbb\xbfserve \r\n\r\nbounce\r\n")
    (tmp_path / "frames/b").mkdir(parents=True)
    (tmp_path / "videos").mkdir()
    (tmp_path / "videos/a.v2.MP4").touch()
    listed = [{"frame": 3, "label": "serve"}]
    save(
        tmp_path / "test.json",
        [{"video": name, "fps": -1, "events": listed} for name in ("a.v2", "b")],
    )
    catalog = read_e2e(tmp_path, "test.json")
    assert catalog.classes == ("serve", "bounce")
    assert [e.path for e in catalog.entries] == [
        tmp_path / "videos/a.v2.MP4",
        tmp_path / "frames/b",
    ]
    assert (events(catalog.entries[0]), catalog.entries[0].rate) == ([("serve", 3)], None)


def test_unlisted_classes_are_counted_out(tmp_path, caplog):
    save(tmp_path / "a.json", newer(("action", "pass", 0), ("action", "shot", 40)))
    assert read_osl(tmp_path, "a.json").with_classes(["shot"]).counts() == {"shot": 1}
    assert "Leaving out 1 events" in caplog.text and "'pass'" in caplog.text


def test_a_ball_match_is_one_video(tmp_path, caplog):
    game = official_games("ball", "test")[0]
    annotation = {"gameTime": "1 - 101:00", "label": "PASS", "position": "6060040"}
    save(tmp_path / game / "Labels-ball.json", {"annotations": [annotation]})
    (tmp_path / game / "720p.mp4").touch()
    (entry,) = read_soccernet(tmp_path, "test", edition="ball").entries
    assert (entry.path.name, events(entry)) == ("720p.mp4", [("PASS", Fraction("6060.04"))])
    assert "Only 1 of the 2 games" in caplog.text


def test_the_official_splits():
    splits = [official_games("v2", split) for split in ("train", "valid", "test", "challenge")]
    assert [len(games) for games in splits] == [300, 100, 100, 50]
    assert len(set().union(*splits)) == 550


def test_bare_videos_get_distinct_names(tmp_path):
    for name in (
        "a.mp4",
        "a.mkv",
        "day 2/a.MOV",
        "rally/0.jpg",
        "notes.txt",
        "._a.mp4",
        "cover1.jpg",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [e.name for e in read_files(tmp_path).entries] == ["a.mkv", "a.mp4", "day 2/a", "rally"]
    assert [e.name for e in read_files(tmp_path / "a.mp4").entries] == ["a"]


@pytest.mark.parametrize(
    ("name", "videos", "count"),
    [
        ("osl/ball_test.json", 2, 3980),
        ("osl/older_form_challenge.json", 100, 0),
        ("e2e/finediving/test.json", 749, 1765),
        ("e2e/fs_comp/test.json", 134, 1326),
    ],
)
def test_real_files_load_whole(reference, name, videos, count):
    catalog = read_any(reference / "labels" / name)
    assert (len(catalog.entries), catalog.with_classes(catalog.classes).counts().total()) == (
        videos,
        count,
    )


def test_the_real_soccernet_test_split_loads_whole(reference, tmp_path):
    with zipfile.ZipFile(reference / "labels/soccernet_v2_test.zip") as archive:
        archive.extractall(tmp_path)
    listed = sum(len(json.loads(f.read_text())["annotations"]) for f in tmp_path.rglob("*.json"))
    catalog = read_soccernet(tmp_path, "test", edition="v2")
    assert (len(catalog.entries), len(catalog.counts()), catalog.counts().total()) == (
        200,
        17,
        listed,
    )
