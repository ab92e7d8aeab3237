"""Tables as people save them, and times as they write them."""

from fractions import Fraction

import pytest

from spotting.annotations.tables import read_table
from spotting.annotations.times import parse_time
from spotting.errors import SpottingError

CLEAN = "video,time,label\ncam/a.mp4,1.16,goal\nb.mp4,83.5,free kick\n"
RIGHT = [("cam/a.mp4", Fraction("1.16"), "goal"), ("b.mp4", Fraction("83.5"), "free kick")]
SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": "sep=;\nvideo;time;label\ncam/a.mp4;1,160;goal\nb.mp4;83,5;free kick",
    "quoted commas": 'video,time,label\ncam/a.mp4,"1,160",goal\n"b.mp4", "83,5","free kick"',
    "headers": CLEAN.replace("video,time,label", " File , TIME,Label\u00a0"),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "title": "Events, second day\n\n" + CLEAN,
    "header again": CLEAN.replace("b.mp4", "video,time,label\nb.mp4"),
    "trailing commas": CLEAN.replace("goal", "goal,,"),
    "row numbers": ",video,time,label\n0,cam/a.mp4,1.16,goal\n1,b.mp4,83.5,free kick\n",
    "clock times": CLEAN.replace("1.16", "00:01.16").replace("83.5", "0:01:23.50"),
    "backslashes": CLEAN.replace("/", "\\"),
}


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (file := tmp_path / "events.csv").write_bytes(text.encode(encoding))
        table = read_table(file, ["video", "time", "label"], aliases={"file": "video"})
        return [(str(r.path("video")), r.seconds("time"), r.text("label")) for r in table]

    return read


@pytest.mark.parametrize("how", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, how):
    assert read(SAVED[how]) == RIGHT


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,soon,goal", "line 4, column 'time': 'soon' is not a time"),
        ("a,-1,goal", "line 4, column 'time': '-1' is before the start"),
        ("a,00:00:01:12,goal", "line 4, column 'time': .* is not a time"),
        ("a,1", "line 4, column 'label': the cell is empty"),
        ("a,1,5,goal", "line 4: 4 cells for 3 columns"),
        ('a,"1,234",goal', "line 4, column 'time': '1,234' can be read in two ways"),
        ('a,1,"goal\nb,2,goal', "line 4: a quote is out of place"),
        ('a,1,"goal\nb,2,goal"', "line 4, column 'label': .* several lines"),
    ],
)
def test_a_doubtful_row_is_named(read, row, message):
    with pytest.raises(SpottingError, match=rf"events.csv, {message}"):
        read(CLEAN + row)


def test_a_decimal_comma_cannot_shift_cells_into_an_empty_last_column(read):
    with pytest.raises(SpottingError, match="line 2: 5 cells for 4 columns"):
        read("video,time,label,team\na,1,5,goal,\n")


def test_a_point_among_decimal_commas_may_mark_thousands(read):
    with pytest.raises(SpottingError, match=r"write 1234 or 1\.2340"):
        read("video;time;label\na;1,5;goal\na;1.234;goal")


def test_a_file_that_is_no_such_table_says_why(read):
    with pytest.raises(SpottingError, match=r"video, time, label\. It begins 'video,when,label'"):
        read(CLEAN.replace("time", "when"))
    with pytest.raises(SpottingError, match="several columns stand for 'time'"):
        read(CLEAN.replace("label", "label,Time"))
    with pytest.raises(SpottingError, match="line 2, is not UTF-8"):
        read(CLEAN.replace("goal", "pénalty"), "cp1252")


@pytest.mark.parametrize(
    "text",
    [
        "my clip.mp4,3\nb.mp4,12\n",
        "my clip.mp4;3;\r\n\r\nb.mp4;12;",
        "my clip.mp4 3\nb.mp4   12 \n",
        "my clip.mp4 250 3\nb.mp4 90 12\n",
        "Label,Path\n3,my clip.mp4\n12,b.mp4",
    ],
)
def test_a_list_needs_no_header(tmp_path, text):
    (file := tmp_path / "list.txt").write_bytes(text.encode())
    layouts = [["path", "label"], ["path", "frames", "label"]]
    table = read_table(file, ["path", "label"], headless=layouts)
    assert [(r["path"], r.integer("label")) for r in table] == [("my clip.mp4", 3), ("b.mp4", 12)]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("90:00", "5400"),
        ("1:2:3", "3723"),
        ("00:00:01,160", "1.16"),
        (".5", "0.5"),
        ("12.5 s", "12.5"),
        ("4E-02", "0.04"),
        ("1,234.5", "1234.5"),
        ("1.234,5", "1234.5"),
        ("1 234,5", "1234.5"),
    ],
)
def test_times_are_exact(text, seconds):
    assert parse_time(text) == Fraction(seconds)


@pytest.mark.parametrize("text", ["", "nan", "1:75", "1:75:00", "1/2", "1e99", "1.2.3", "9" * 999])
def test_what_is_no_time_is_refused(text):
    with pytest.raises(ValueError, match=r"not a time|past the limit"):
        parse_time(text)
