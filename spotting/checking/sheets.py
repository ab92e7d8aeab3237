"""Pictures of the frames around events, and of clips as training augments them."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from spotting.checking.events import described
from spotting.files import atomic
from spotting.sampling.clips import generator
from spotting.sampling.tracks import Track
from spotting.video.picture import Pixels

AROUND = 3  # sampled frames on either side of an event
WIDTH, CAPTION, MARK = 16, 0.55, "#e6194b"


class Cell(NamedTuple):
    picture: Pixels
    caption: str
    is_event: bool


class Strip(NamedTuple):
    title: str
    cells: list[Cell | None]  # None beyond the video


def event_strips(tracks: Sequence[Track], count: int, seed: int) -> list[Strip]:
    """Events drawn at random, from each class in turn."""
    by_class = defaultdict(list)
    for track in tracks:
        for number in np.flatnonzero(track.positions < len(track.timeline.frames)).tolist():
            by_class[(track.entry.events or ())[number].label].append((track, number))
    random = generator(seed, 0, 0, "sheet")
    drawn = [[all_[n] for n in random.permutation(len(all_))[:count]] for all_ in by_class.values()]
    in_turn = [pick for pick in chain.from_iterable(zip_longest(*drawn)) if pick]
    return [_around(*pick) for pick in in_turn[:count]]


def _around(track: Track, number: int) -> Strip:
    centre, sampled = int(track.positions[number]), track.timeline.frames
    positions = range(centre - AROUND, centre + AROUND + 1)
    frames = {at: int(sampled[at]) for at in positions if 0 <= at < len(sampled)}
    pictures = track.footage.pictures(np.array(list(frames.values())))
    cells = {
        at: Cell(_fitted(picture, track), frame_caption(track, frame), at == centre)
        for (at, frame), picture in zip(frames.items(), pictures, strict=True)
    }
    event = (track.entry.events or ())[number]
    return Strip(f"{described(event)} in video {track.name}", [cells.get(at) for at in positions])


def _fitted(picture: Pixels, track: Track) -> Pixels:
    return np.asarray(Image.fromarray(picture).resize(track.size[::-1]))


def frame_caption(track: Track, frame: int) -> str:
    clock = track.footage.clock
    seconds = float(int(clock.ticks[frame]) * clock.tick)
    return f"frame {frame}, {seconds:.3f} s" if clock.timed else f"frame {frame}"


def draw_sheet(file: Path, strips: Sequence[Strip]) -> None:
    """One row for each strip, with a border around the frames that carry a label."""
    columns = len(strips[0].cells)
    shapes = [cell.picture.shape for strip in strips for cell in strip.cells if cell]
    side = WIDTH / columns * min(1.0, max(height / width for height, width, _ in shapes))
    # Names are text, whatever dollar signs or scripts they hold.
    with rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure((WIDTH, len(strips) * (side + CAPTION)))
        rows = figure.subfigures(len(strips), 1, squeeze=False)[:, 0]
        for row, strip in zip(rows, strips, strict=True):
            margin = CAPTION / 2 / (side + CAPTION)
            row.text(0.005, 1 - margin * 0.8, strip.title[:170], weight="bold")
            grid = {"left": 0.005, "right": 0.995, "bottom": margin, "top": 1 - margin}
            for axes, cell in zip(
                row.subplots(1, columns, gridspec_kw=grid | {"wspace": 0.04}),
                strip.cells,
                strict=True,
            ):
                _draw_cell(axes, cell)
        with atomic(file) as stream:
            figure.savefig(stream, format="png", dpi=100)


def _draw_cell(axes: Axes, cell: Cell | None) -> None:
    if not cell:
        axes.set_axis_off()
        return
    axes.imshow(cell.picture)
    axes.set(xticks=[], yticks=[])
    axes.set_xlabel(cell.caption[:60], fontsize=9, color=MARK if cell.is_event else "black")
    axes.spines[:].set(visible=cell.is_event, color=MARK, linewidth=4)
