"""A run of any kind, from opened videos to test scores."""

import logging
import time
from pathlib import Path
from typing import Any

import msgspec

from spotting.checkpoint import Checkpoint, read_any_checkpoint
from spotting.engine.fit import Trainer
from spotting.engine.team import Team, join_team
from spotting.errors import SpottingError
from spotting.files import write_json
from spotting.sources.base import Source
from spotting.training.alarm import Alarm
from spotting.training.course import Course
from spotting.training.curves import followed, plot_curves
from spotting.training.folder import Row, RunFolder
from spotting.training.recipe import learned_settings, with_files
from spotting.training.record import require_same
from spotting.training.tracking import Tracker, track
from spotting.training.upgrade import upgraded

log = logging.getLogger(__name__)

SECONDS_BETWEEN_PLOTS = 60


def train(course: Course, folder: RunFolder) -> dict[str, Any]:
    """Train, or go on from the folder's `last.pt`, then test. Returns `metrics.json`."""
    recipe = course.recipe
    with (
        join_team(recipe.device) as team,
        track(
            recipe.logger if team.leads else None, folder.path, msgspec.to_builtins(recipe)
        ) as tracker,
        course.supply(team.device) as source,
    ):
        run = Run(course, folder, team, source)
        source.keep([*course.tracks("train"), *course.tracks("val")])
        run.fit(tracker)
        return run.test(tracker)


class Run:
    def __init__(self, course: Course, folder: RunFolder, team: Team, source: Source) -> None:
        recipe = course.recipe
        if recipe.train.batch_size < team.size * recipe.train.accumulate:
            raise SpottingError("train.batch_size must be at least devices times train.accumulate")
        self.recipe, self.monitor, self.folder, self.team = recipe, course.monitor, folder, team
        self.identity = {"settings": recipe.what_is_learned(), "data": course.digests()}
        last = self._leaders(folder.last)
        progress = last.progress if last else None
        if progress:
            added = upgraded({"kind": progress["settings"].get("kind", "spot")})
            then = learned_settings(added) | progress["settings"]
            named = (
                with_files(s, lambda file: file.name) for s in (then, self.identity["settings"])
            )
            require_same("settings", *named)
            require_same("data", progress["data"], self.identity["data"])

        self.lessons = lessons = course.begin(team, source, pretrained=last is None)
        self.model = lessons.model
        work = lessons.loss, *course.epoch("train", source, self.model.form)
        self.trainer = Trainer(self.model.network, *work, team, recipe.train, recipe.optim)
        self.model.network = self.trainer.result
        self.history: list[Row] = []
        if last and progress:
            self.trainer.restore(last.weights, progress)
            self.history = progress["history"]
            log.info(f"Going on after {len(self.history)} epochs and {self.trainer.done} steps")

    def fit(self, tracker: Tracker) -> None:
        epochs, plotted = self.recipe.train.epochs, time.monotonic()
        alarm = Alarm(self.team, self.recipe.train.checkpoint_minutes)

        def between_steps() -> None:
            if alarm.rings():
                self._save(is_best=False)
                alarm.saved()

        with alarm.listening():
            for epoch in range(len(self.history), epochs):
                began = time.perf_counter()
                row = {"epoch": epoch + 1, **self.trainer.train_epoch(epoch, between_steps)}
                row |= self.lessons.validate(self.trainer, epoch)
                row["seconds"] = time.perf_counter() - began
                self.history.append(row)
                self._save(is_best=row is self._best_row())
                log.info(_epoch_line(row, epochs, self.monitor))
                tracker.epoch(row)
                if time.monotonic() > plotted + SECONDS_BETWEEN_PLOTS:
                    plotted = self._plot()
                alarm.rings()
                alarm.saved()
        self._plot()

    def test(self, tracker: Tracker) -> dict[str, Any]:
        """Score the best epoch, on frames straight from the videos, as inference reads them."""
        best, row = self._leaders(self.folder.best), self._best_row()
        if best is None:
            raise SpottingError(f"{self.folder.best} is gone, so there is nothing to test")
        self.model.card = best.card
        self.model.network.load_state_dict(best.weights)
        results = self.lessons.test()
        validated = {key[4:]: value for key, value in row.items() if key.startswith("val_")}
        metrics = {"best_epoch": row["epoch"], "val": validated, **results.metrics}
        if results.summary:
            log.info(f"Test, with epoch {row['epoch']}:\n{results.summary}")
        if self.team.leads:
            results.write(self.folder.path)
            write_json(self.folder.metrics, metrics, indent=2)
            tracker.test(metrics, results.examples())
        return metrics

    def _leaders(self, path: Path) -> Checkpoint[Any] | None:
        """Other machines may not see the folder."""
        own = read_any_checkpoint(path) if self.team.leads and path.exists() else None
        return self.team.gather(own)[0]

    def _best_row(self) -> Row:
        """By the validation score; of equals, and until there is any, the latest."""
        return max(reversed(self.history), key=lambda row: row.get(f"val_{self.monitor}", -1))

    def _save(self, *, is_best: bool) -> None:
        """`best.pt` goes first: if the run dies between the two, it makes the same one again."""
        progress = {**self.trainer.state(), **self.identity, "history": self.history}
        if self.team.leads:
            checkpoint = Checkpoint(self.model.card, self.model.network.state_dict())
            if is_best:
                self.folder.save(checkpoint, self.folder.best)
            self.folder.save(checkpoint._replace(progress=progress), self.folder.last)
            self.folder.write_history(self.history)

    def _plot(self) -> float:
        if self.team.leads:
            self.folder.write_history(self.history)
            plot_curves(self.folder.path / "curves.png", self.history, self.monitor)
        return time.monotonic()


def _epoch_line(row: Row, epochs: int, monitor: str) -> str:
    shown = [key for key in ("train_loss", "val_loss") if key in row] + followed(row, monitor)
    figures = "  ".join(f"{key.replace('_', ' ')} {row[key]:.3f}" for key in shown)
    speed = f"{row['frames_per_second']:,.0f} frames/s, {row['data_wait']:.0%} waiting for data"
    return f"Epoch {row['epoch']}/{epochs}  {figures}  {speed}"
