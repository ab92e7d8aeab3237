"""The sheets show the frames that their captions name."""

from msgspec.structs import replace

from spotting.checking.batch import batch_strips
from spotting.checking.sheets import event_strips
from spotting.cli.jobs import compose_job
from tests import numbered


def shown(strip):
    return [cell and numbered.numbers([cell.picture])[0] for cell in strip.cells]


def marked(strip):
    return [n for n, cell in zip(shown(strip), strip.cells, strict=True) if cell and cell.is_event]


def test_an_event_is_in_the_middle_of_its_sampled_frames(tmp_path):
    events = [(2, 0), (20, 1), (22, 1), (99, 2)]
    track = numbered.track_of(numbered.video(tmp_path / "a.mp4", 40), 2, 72, events)
    first, second = event_strips([track], 2, seed=0)
    assert (shown(first), marked(first)) == ([None, None, 0, 2, 4, 6, 8], [2])
    assert first.cells[3].caption == "frame 2, 0.080 s"
    assert second.title == f"'b' at frame {marked(second)[0]} in video a"


def test_an_augmented_clip_carries_its_label_on_its_frame(tmp_path):
    track = numbered.track_of(numbered.video(tmp_path / "a.mp4", 40), events=[(9, 0), (30, 1)])
    augment = replace(compose_job().augment, flip=0, mixup=0)
    strips = batch_strips([track], track.size, augment, 6, seed=0)
    found = {(*marked(s), *(cell.caption for cell in s.cells if cell.is_event)) for s in strips}
    assert found == {(9, "a"), (30, "b")}
