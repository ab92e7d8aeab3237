import pytest

from spotting.video import scan
from tests import numbered


@pytest.fixture(autouse=True)
def _small_parts(monkeypatch):
    monkeypatch.setattr(scan, "PART_BYTES", 1)


@pytest.mark.parametrize("kind", numbered.KINDS)
def test_a_file_read_in_parts_gives_the_same_packets(tmp_path, kind):
    path = numbered.video(tmp_path / kind, 70, **numbered.KINDS[kind])
    assert scan.scan_packets(path, 5) == scan.scan_packets(path, 1)


def test_so_do_real_files(reference):
    for path in (reference / "videos").glob("*.*"):
        assert scan.scan_packets(path, 4) == scan.scan_packets(path, 1)


@pytest.mark.parametrize("kind", ["b frames.mp4", "late.mkv"])
def test_the_parts_meet(tmp_path, kind):
    path = numbered.video(tmp_path / kind, 70, **numbered.KINDS[kind])
    first = scan._part(path, None, *scan._aims(path, 2))
    assert first.reached_its_stop and 0 < len(first.stamps) < 70
