"""Spotting in a video while it is still coming in."""

from collections.abc import Iterable
from itertools import repeat
from typing import TYPE_CHECKING, cast

import numpy as np
import torch
from torch import Tensor

from spotting.augment.render import render
from spotting.engine.predict import Mean, Scores, later, unflipped
from spotting.errors import SpottingError
from spotting.inference.picking import Pick, Picker
from spotting.loading.windows import Slider, layers_of
from spotting.scoring.detections import Detections
from spotting.scoring.prediction import Spot, by_frame, split_columns, spots
from spotting.scoring.suppression import Suppressor
from spotting.sources.colour import resized
from spotting.video import Clock, Footage, Size
from spotting.video.picture import Pixels
from spotting.video.stream import Frame, Still

if TYPE_CHECKING:
    from spotting.checkpoint import Card
    from spotting.spotter import Spotter


class Live:
    """Is fed a video frame by frame, and returns each event once nothing can change it.

    Together, the results of `feed` and `finish` are the `events` of `predict` on the whole video.
    """

    def __init__(self, spotter: "Spotter", clock: Clock) -> None:
        self._spotter, self._card = spotter, spotter.card
        self._picker = Picker[Frame | Still](self._card.sampling, clock)
        self._slider = Slider(self._card.clip_length, self._card.windows)
        self._mean = Mean(len(self._card.columns))
        self._events = _Events(self._card)
        self._size: Size | None = None
        self._is_finished = False

    @property
    def delay(self) -> float:
        """The most seconds of video that follow an event before it is returned.

        With greedy or soft suppression, it waits longer while the scores after it keep rising.
        """
        card = self._card
        return self._picker.wait(self._events.reach, card.clip_length + max(0, -card.offset))

    def feed(self, picture: Pixels) -> list[Spot]:
        """Take the next frame, as upright uint8 RGB [H, W, 3]. Its array may be used again."""
        pixels = np.asarray(picture)
        if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
            raise SpottingError(f"A frame is uint8 [H, W, 3], not {pixels.dtype} {pixels.shape}")
        return self.feed_at(self._picker.frames, Still(pixels.copy()))

    def feed_at(self, ticks: int, frame: Frame | Still) -> list[Spot]:
        """Take the frame that appears at `ticks` of the clock."""
        if self._is_finished:
            raise SpottingError("This video was finished: call `live` again for another")
        if not self._show(self._picker.feed(frame, ticks)):
            return []
        # Were the video to end here, its last window would reach back this far.
        return self._events.feed(self._mean.take(self._slider.steps - self._card.clip_length))

    def finish(self) -> list[Spot]:
        """The video has ended: return the events that were still open."""
        if self._is_finished:
            return []
        self._is_finished = True
        self._show(self._picker.finish())
        self._score(self._slider.finish())
        return self._events.feed(self._mean.take(self._slider.steps), is_last=True)

    def _show(self, pick: Pick[Frame | Still] | None) -> bool:
        if not pick:
            return False
        size = self._size = self._size or self._card.framing.resized(
            cast(Footage, pick.picture.shape)
        )
        pixels = resized(torch.from_numpy(pick.picture.pixels(size))[None], size)
        self._events.expect(pick.frame, pick.seconds, pick.steps)
        for shown in repeat(pixels.to(self._spotter.device), pick.steps):
            self._score(self._slider.feed(shown))
        return True

    def _score(self, windows: Iterable[tuple[int, Tensor]]) -> None:
        card = self._card
        for start, frames in windows:
            layers = layers_of(frames, card.windows, card.framing)
            canvas = card.framing.canvas(Size(*frames.shape[1:3]))
            with self._spotter.scoring() as score:
                outputs = score(render([[layer] for layer in layers], canvas, self._spotter.form))
            flipped = [layer.look.flip for layer in layers]
            for scores in unflipped(outputs, flipped, card.columns.mirrored()):
                self._mean.add(start, scores[: len(frames)])


class _Events:
    """From the final scores of steps to events. It keeps only the rows that these still need."""

    def __init__(self, card: "Card") -> None:
        self._columns, self._offset, decision = card.columns, card.offset, card.decision
        self._suppressor = Suppressor(decision.nms, decision.window, decision.threshold or 0)
        self.reach = self._suppressor.reach
        # For each step that has no row yet, after `_lead` more whose scores the offset needs.
        self._steps = self._rows = np.zeros((0, len(self._columns)), np.float32)
        self._picks: list[int] = []
        self._lead = 0
        # For each sampled frame from position `_first`. Only the final ones have `_rows`.
        self._moments: list[tuple[int, float]] = []
        self._first = 0

    def expect(self, frame: int, seconds: float, steps: int) -> None:
        self._picks += [frame] * steps
        self._moments.append((frame, seconds))

    def feed(self, scores: Scores, *, is_last: bool = False) -> list[Spot]:
        rows, start = self._whole_frames(scores, is_last), self._first + len(self._rows)
        self._rows = np.concatenate([self._rows, rows])
        found = Detections.from_scores(split_columns(rows, self._columns)[0])
        until = start + len(rows) + is_last * self.reach
        final = self._suppressor.feed(_moved(found, start), until)
        events = self._spots(_moved(final, -self._first)) if len(final.scores) else []
        passed, self._first = self._suppressor.settled - self._first, self._suppressor.settled
        self._rows, self._moments = self._rows[passed:], self._moments[passed:]
        return events

    def _whole_frames(self, scores: Scores, is_last: bool) -> Scores:
        """A row for each further frame of which all steps are final."""
        steps, picks = np.concatenate([self._steps, scores]), self._picks
        count = len(picks)
        if not is_last:
            unsure = max(0, len(steps) - self._lead + min(0, self._offset))
            count = picks.index(picks[unsure])
        done = self._lead + count
        rows = by_frame(later(steps, self._offset)[self._lead : done], np.array(picks[:count]))
        self._lead = min(done, max(0, self._offset))
        self._steps, self._picks = steps[done - self._lead :], picks[count:]
        return rows

    def _spots(self, detections: Detections) -> list[Spot]:
        frames, times = map(np.array, zip(*self._moments, strict=True))
        _, heads = split_columns(self._rows, self._columns)
        return spots(detections, self._columns.classes, frames, times, heads)


def _moved(detections: Detections, by: int) -> Detections:
    return detections._replace(positions=detections.positions + by)
