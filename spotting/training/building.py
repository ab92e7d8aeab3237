"""From a recipe and its videos to a model and loaders."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from msgspec.structs import replace

from spotting.augment.layers import Normalize
from spotting.augment.looks import Augment
from spotting.checkpoint import Card, read_checkpoint
from spotting.devices import choose_dtype
from spotting.errors import SpottingError, some
from spotting.loading.batches import Plan
from spotting.models import Network, build_network
from spotting.models.staged import Staged
from spotting.sampling.clips import JointClips, RandomClips
from spotting.sampling.columns import Columns
from spotting.sampling.tracks import Track
from spotting.spotter import Spotter
from spotting.training.recipe import Recipe
from spotting.training.splits import Splits

log = logging.getLogger(__name__)


def new_spotter(
    recipe: Recipe, splits: Splits, device: torch.device, *, pretrained: bool
) -> Spotter:
    torch.manual_seed(recipe.seed)
    bare = replace(recipe.model, pretrained=False)
    model = recipe.model if pretrained and not recipe.start_from else bare
    columns = _columns(recipe, splits)
    network = build_network(model, len(columns), recipe.clips.length).to(device)
    if pretrained and recipe.start_from:
        _take_weights(network, Path(recipe.start_from).expanduser(), columns)
    _freeze(network, recipe.freeze)
    if recipe.train.fused:
        network.fuse()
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
        joint=columns.joint,
        heads=recipe.task.heads,
        mirror=recipe.task.mirror,
    )
    return Spotter(network, card, device, choose_dtype(device, recipe.train.precision))


def plan_clips(
    recipe: Recipe, splits: Splits, sets: Sequence[Sequence[Track]], augment: Augment | None
) -> Plan:
    canvas = splits.framing.canvas(splits.train[0].size)
    clips = [RandomClips(tracks, recipe.clips) for tracks in sets if tracks]
    return Plan(JointClips(clips) if len(clips) > 1 else clips[0], canvas, augment, recipe.seed)


def _columns(recipe: Recipe, splits: Splits) -> Columns:
    events = [event for track in splits.train for event in track.entry.events or ()]
    for head, labels in recipe.task.heads.items():
        found = Counter(event.notes.get(head) for event in events)
        if not found.keys() & labels:
            raise SpottingError(
                f"task.heads: no training event has a {head!r} of {some(labels)}. "
                f"They have {some(sorted(filter(None, found))) or 'none'}."
            )
        if others := sum(count for label, count in found.items() if label not in labels):
            log.warning(f"{others} events teach {head!r} nothing: theirs is not {some(labels)}")
    return Columns(splits.classes, splits.joint_classes, recipe.task.heads, recipe.task.mirror)


def _take_weights(network: Network, path: Path, columns: Columns) -> None:
    """All of another run's, or with other classes, all that do not number the classes."""
    card, theirs, _ = read_checkpoint(path)
    own = network.state_dict()
    if (card.classes, card.joint, card.heads) != (columns.classes, columns.joint, columns.heads):
        part = "head." if isinstance(network.head, Staged) else "classifier."
        log.info(f"{path} has other classes, so the {part[:-1]} starts afresh")
        theirs |= {name: tensor for name, tensor in own.items() if name.startswith(part)}
    shapes = [{(name, tensor.shape) for name, tensor in each.items()} for each in (own, theirs)]
    if odd := sorted({name for name, _ in shapes[0] ^ shapes[1]}):
        raise SpottingError(f"start_from={path} has another model: it differs in {some(odd, 3)}")
    network.load_state_dict(theirs)


def _freeze(network: Network, names: Sequence[str]) -> None:
    parts = dict(network.named_modules())
    for name in names:
        if name not in parts:
            known = (part for part in parts if part and part.count(".") < 2)
            raise SpottingError(f"freeze: the model has no part {name!r}, but {some(known, 20)}")
        parts[name].requires_grad_(False)
    if not any(parameter.requires_grad for parameter in network.parameters()):
        raise SpottingError("freeze leaves nothing to learn")
