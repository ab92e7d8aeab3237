"""Training a spotter, from opened videos to test scores."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from spotting.augment.looks import Augment
from spotting.checkpoint import Checkpoint, read_checkpoint
from spotting.engine.fit import Trainer
from spotting.engine.team import Team, join_team
from spotting.errors import SpottingError
from spotting.export.predictions import write_predictions
from spotting.files import cache_folder, write_json
from spotting.loading.batches import Loader
from spotting.sampling.tracks import Track
from spotting.scoring.evaluation import evaluate
from spotting.scoring.prediction import Prediction
from spotting.scoring.table import class_table
from spotting.sources.base import Source
from spotting.sources.resident import Resident
from spotting.sources.store import Store
from spotting.sources.videos import Videos
from spotting.tasks.spot import Spotting
from spotting.training.alarm import Alarm
from spotting.training.building import new_spotter, plan_clips
from spotting.training.curves import plot_curves
from spotting.training.folder import Row, RunFolder
from spotting.training.recipe import Recipe, learned_settings
from spotting.training.record import data_digests, require_same
from spotting.training.splits import Splits
from spotting.training.tracking import Tracker, track
from spotting.training.upgrade import ADDED

log = logging.getLogger(__name__)

THRESHOLD_WITHOUT_VALIDATION = 0.5
SECONDS_BETWEEN_PLOTS = 60


def train(recipe: Recipe, splits: Splits, folder: RunFolder) -> dict[str, Any]:
    """Train, or go on from the folder's `last.pt`, then test. Returns `metrics.json`."""
    with (
        join_team(recipe.device) as team,
        track(
            recipe.logger if team.leads else None, folder.path, msgspec.to_builtins(recipe)
        ) as tracker,
        Videos(team.device, recipe.source) as videos,
        Store(videos, cache_folder() / "frames", recipe.source.quality) as store,
        Resident(store, recipe.source.resident_gib) as source,
    ):
        run = Run(recipe, splits, folder, team, source)
        if recipe.source.store:
            for keeper in (store, source):
                keeper.keep([*splits.train, *splits.joint, *splits.val])
        run.fit(tracker)
        return run.test(tracker)


class Run:
    def __init__(
        self, recipe: Recipe, splits: Splits, folder: RunFolder, team: Team, source: Source
    ) -> None:
        if recipe.train.batch_size < team.size * recipe.train.accumulate:
            raise SpottingError("train.batch_size must be at least devices times train.accumulate")
        self.recipe, self.splits, self.folder = recipe, splits, folder
        self.team, self.source = team, source
        data = data_digests(splits, recipe.task.heads)
        self.identity = {"settings": recipe.what_is_learned(), "data": data}
        last = self._leaders(folder.last)
        progress = last.progress if last else None
        if progress:
            then = learned_settings(ADDED) | progress["settings"]
            require_same("settings", then, self.identity["settings"])
            require_same("data", progress["data"], data)

        self.spotter = new_spotter(recipe, splits, team.device, pretrained=last is None)
        self.task = Spotting(self.spotter.card.columns, recipe.task, splits.joint)
        self._set_threshold(None)
        loader = self._loader([splits.train, splits.joint], recipe.augment)
        self.trainer = Trainer(
            self.spotter.network, self.task.loss, loader, team, recipe.train, recipe.optim
        )
        self.spotter.network = self.trainer.result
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
                row |= self._validate(epoch) | {"seconds": time.perf_counter() - began}
                self.history.append(row)
                self._save(is_best=row is self._best_row())
                log.info(_epoch_line(row, epochs))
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
        self.spotter.card = best.card
        self.spotter.network.load_state_dict(best.weights)
        metrics: dict[str, Any] = {
            "best_epoch": row["epoch"],
            "suppression": {"nms": best.card.decision.nms, "window": best.card.decision.window},
            "val": {key[4:]: value for key, value in row.items() if key.startswith("val_")},
        }
        validated, predictions = self._predict(self.splits.val), self._predict(self.splits.test)
        scored = [track for track in self.splits.test if track.name not in self.splits.unlabelled]
        if any(len(track.labels) for track in scored):
            kept = [p for p in predictions if p.name not in self.splits.unlabelled]
            result = evaluate(self.recipe.score, scored, kept)
            metrics |= {
                "test": result.metrics,
                "test_videos": len(scored),
                "per_class": result.per_class,
            }
            log.info(f"Test, with epoch {row['epoch']}:\n{class_table(result.per_class)}")
        if self.team.leads:
            for name, some in (("val", validated), ("", predictions)):
                if some:
                    write_predictions(self.folder.path / name, some)
            write_json(self.folder.metrics, metrics, indent=2)
            tracker.test(metrics, predictions or validated)
        return metrics

    def _leaders(self, path: Path) -> Checkpoint | None:
        """Other machines may not see the folder."""
        own = read_checkpoint(path) if self.team.leads and path.exists() else None
        return self.team.gather(own)[0]

    def _loader(self, sets: Sequence[Sequence[Track]], augment: Augment | None) -> Loader:
        plan = plan_clips(self.recipe, self.splits, sets, augment)
        return Loader(plan, self.source, self.spotter.form, self.task.targets)

    def _validate(self, epoch: int) -> Row:
        row: Row = {}
        settings, tracks = self.recipe.train, self.splits.val
        if tracks and settings.val_share:
            row["val_loss"] = self.trainer.validation_loss(self._loader([tracks], None))
        due = settings.map_epochs is None or epoch >= settings.epochs - settings.map_epochs
        if due and any(len(track.labels) for track in tracks):
            result = evaluate(self.recipe.score, tracks, self._predict(tracks))
            row |= {f"val_{name}": value for name, value in result.metrics.items()}
            self._set_threshold(result.threshold)
        return row

    def _set_threshold(self, chosen: float | None) -> None:
        if self.recipe.events.threshold is None:
            decision = replace(self.recipe.events, threshold=chosen or THRESHOLD_WITHOUT_VALIDATION)
            self.spotter.card = replace(self.spotter.card, decision=decision)

    def _predict(self, tracks: Sequence[Track]) -> list[Prediction]:
        """Each rank takes some of the videos, and all get every prediction."""
        own = [tracks[number] for number in self.team.share(range(len(tracks)))]
        shares = self.team.gather(self.spotter.predict_tracks(own, self.source))
        return [prediction for share in shares for prediction in share]

    def _best_row(self) -> Row:
        """By validation mAP; of equals, and until there is any, the latest."""
        return max(reversed(self.history), key=lambda row: row.get("val_mAP", -1))

    def _save(self, *, is_best: bool) -> None:
        """`best.pt` goes first: if the run dies between the two, it makes the same one again."""
        progress = {**self.trainer.state(), **self.identity, "history": self.history}
        if self.team.leads:
            checkpoint = Checkpoint(self.spotter.card, self.spotter.network.state_dict())
            if is_best:
                self.folder.save(checkpoint, self.folder.best)
            self.folder.save(checkpoint._replace(progress=progress), self.folder.last)
            self.folder.write_history(self.history)

    def _plot(self) -> float:
        if self.team.leads:
            self.folder.write_history(self.history)
            plot_curves(self.folder.path / "curves.png", self.history)
        return time.monotonic()


def _epoch_line(row: Row, epochs: int) -> str:
    shown = (key for key in row if key.endswith("loss") or ("mAP" in key and key != "val_mAP"))
    figures = "  ".join(f"{key.replace('_', ' ')} {row[key]:.3f}" for key in shown)
    speed = f"{row['frames_per_second']:,.0f} frames/s, {row['data_wait']:.0%} waiting for data"
    return f"Epoch {row['epoch']}/{epochs}  {figures}  {speed}"
