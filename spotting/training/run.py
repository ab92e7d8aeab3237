"""Training a spotter, from opened videos to test scores."""

import logging
import time
from collections.abc import Sequence
from typing import Any

import torch
from msgspec.structs import replace

from spotting.augment.layers import Normalize
from spotting.augment.looks import Augment
from spotting.checkpoint import Card, Checkpoint, read_checkpoint
from spotting.devices import choose_dtype
from spotting.engine.fit import Trainer
from spotting.engine.team import Team, join_team
from spotting.errors import SpottingError
from spotting.export.predictions import write_predictions
from spotting.files import cache_folder, write_json
from spotting.loading.batches import Loader, Plan
from spotting.models import build_network
from spotting.sampling.clips import RandomClips
from spotting.sampling.tracks import Track
from spotting.scoring.evaluation import evaluate
from spotting.scoring.prediction import Prediction
from spotting.scoring.table import class_table
from spotting.sources.base import Source
from spotting.sources.store import Store
from spotting.sources.videos import Videos
from spotting.spotter import Spotter
from spotting.tasks.spot import Spotting
from spotting.training.folder import Row, RunFolder
from spotting.training.recipe import Recipe
from spotting.training.splits import Splits

log = logging.getLogger(__name__)

THRESHOLD_WITHOUT_VALIDATION = 0.5


def train(recipe: Recipe, splits: Splits, folder: RunFolder) -> dict[str, Any]:
    """Train, or go on from the folder's `last.pt`, then test. Returns `metrics.json`."""
    options = recipe.source
    with (
        join_team(recipe.device) as team,
        Videos(team.device, options) as videos,
        Store(videos, cache_folder() / "frames", options.quality) as store,
    ):
        run = Run(recipe, splits, folder, team, store)
        if options.store:
            store.keep(splits.train + splits.val)
        run.fit()
        return run.test()


class Run:
    def __init__(
        self, recipe: Recipe, splits: Splits, folder: RunFolder, team: Team, source: Source
    ) -> None:
        if recipe.train.batch_size < team.size * recipe.train.accumulate:
            raise SpottingError("train.batch_size must be at least devices times train.accumulate")
        self.recipe, self.splits, self.folder = recipe, splits, folder
        self.team, self.source = team, source
        self.task = Spotting(splits.classes, recipe.task)
        last = read_checkpoint(folder.last) if folder.last.exists() else None
        self.spotter = self._new_spotter(pretrained=last is None)
        loader = self._loader(splits.train, recipe.augment)
        self.trainer = Trainer(
            self.spotter.network, self.task.loss, loader, team, recipe.train, recipe.optim
        )
        self.history: list[Row] = []
        if last and last.progress:
            if last.card.classes != splits.classes:
                raise SpottingError(f"The data set's classes are no longer those of {folder.last}")
            self.spotter.network.load_state_dict(last.weights)
            self.trainer.restore(last.progress)
            self.history = last.progress["history"]
            log.info(f"Going on after epoch {len(self.history)}")

    def fit(self) -> None:
        epochs = self.recipe.train.epochs
        for epoch in range(len(self.history), epochs):
            began = time.perf_counter()
            row = {"epoch": epoch + 1, **self.trainer.train_epoch(epoch), **self._validate(epoch)}
            self.history.append(row)
            row["seconds"] = time.perf_counter() - began
            if self.team.leads:
                self._save(is_best=row is self._best_row())
            log.info(_epoch_line(row, epochs))

    def test(self) -> dict[str, Any]:
        """Score the best epoch, on frames straight from the videos, as inference reads them."""
        best = self.team.gather(read_checkpoint(self.folder.best) if self.team.leads else None)[0]
        assert best is not None
        self.spotter.card = best.card
        self.spotter.network.load_state_dict(best.weights)
        row = self._best_row()
        metrics: dict[str, Any] = {
            "best_epoch": row["epoch"],
            "suppression": {"nms": best.card.decision.nms, "window": best.card.decision.window},
            "val": {key[4:]: value for key, value in row.items() if key.startswith("val_")},
        }
        predictions = self._predict(self.splits.test)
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
            if predictions:
                write_predictions(self.folder.path, predictions)
            write_json(self.folder.metrics, metrics, indent=2)
        return metrics

    def _new_spotter(self, *, pretrained: bool) -> Spotter:
        recipe, splits, device = self.recipe, self.splits, self.team.device
        torch.manual_seed(recipe.seed)
        bare = replace(recipe.model, pretrained=False)
        model = recipe.model if pretrained else bare
        network = build_network(model, 1 + len(splits.classes), recipe.clips.length)
        backbone: Any = network.backbone
        card = Card(
            classes=splits.classes,
            model=bare,
            clip_length=recipe.clips.length,
            sampling=splits.sampling,
            framing=splits.framing,
            normalize=Normalize(backbone.pretrained_cfg["mean"], backbone.pretrained_cfg["std"]),
            windows=recipe.windows,
            decision=recipe.events,
        )
        spotter = Spotter(
            network.to(device), card, device, choose_dtype(device, recipe.train.precision)
        )
        if recipe.train.fused:
            network.fuse()
        self._set_threshold(spotter, None)
        return spotter

    def _loader(self, tracks: Sequence[Track], augment: Augment | None) -> Loader:
        canvas = self.splits.framing.canvas(self.splits.train[0].size)
        plan = Plan(RandomClips(tracks, self.recipe.clips), canvas, augment, self.recipe.seed)
        return Loader(plan, self.source, self.spotter.form, self.task.targets)

    def _validate(self, epoch: int) -> Row:
        row: Row = {}
        settings, tracks = self.recipe.train, self.splits.val
        if tracks and settings.val_share:
            row["val_loss"] = self.trainer.validation_loss(self._loader(tracks, None))
        due = settings.map_epochs is None or epoch >= settings.epochs - settings.map_epochs
        if due and any(len(track.labels) for track in tracks):
            result = evaluate(self.recipe.score, tracks, self._predict(tracks))
            row |= {f"val_{name}": value for name, value in result.metrics.items()}
            self._set_threshold(self.spotter, result.threshold)
        return row

    def _set_threshold(self, spotter: Spotter, chosen: float | None) -> None:
        if self.recipe.events.threshold is None:
            decision = replace(self.recipe.events, threshold=chosen or THRESHOLD_WITHOUT_VALIDATION)
            spotter.card = replace(spotter.card, decision=decision)

    def _predict(self, tracks: Sequence[Track]) -> list[Prediction]:
        """Each rank takes some of the videos, and all get every prediction."""
        own = [tracks[number] for number in self.team.share(range(len(tracks)))]
        shares = self.team.gather(self.spotter.predict_tracks(own, self.source))
        return [prediction for share in shares for prediction in share]

    def _best_row(self) -> Row:
        """By validation mAP; of equals, and until there is any, the latest."""
        return max(reversed(self.history), key=lambda row: row.get("val_mAP", -1))

    def _save(self, *, is_best: bool) -> None:
        checkpoint = Checkpoint(self.spotter.card, self.spotter.network.state_dict())
        if is_best:
            checkpoint.save(self.folder.best)
        progress = {**self.trainer.state(), "history": self.history}
        checkpoint._replace(progress=progress).save(self.folder.last)
        self.folder.write_history(self.history)


def _epoch_line(row: Row, epochs: int) -> str:
    shown = (key for key in row if key.endswith("loss") or "@" in key)
    figures = "  ".join(f"{key.replace('_', ' ')} {row[key]:.3f}" for key in shown)
    return f"Epoch {row['epoch']}/{epochs}  {figures}  {row['frames_per_second']:,.0f} frames/s"
