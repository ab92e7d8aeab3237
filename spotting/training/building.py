"""From a recipe and its videos to a model and loaders."""

import logging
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
from spotting.sampling.clips import RandomClips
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
    network = build_network(model, 1 + len(splits.classes), recipe.clips.length).to(device)
    if pretrained and recipe.start_from:
        _take_weights(network, Path(recipe.start_from).expanduser(), splits.classes)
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
    )
    return Spotter(network, card, device, choose_dtype(device, recipe.train.precision))


def plan_clips(
    recipe: Recipe, splits: Splits, tracks: Sequence[Track], augment: Augment | None
) -> Plan:
    canvas = splits.framing.canvas(splits.train[0].size)
    return Plan(RandomClips(tracks, recipe.clips), canvas, augment, recipe.seed)


def _take_weights(network: Network, path: Path, classes: tuple[str, ...]) -> None:
    """All of another run's, or with other classes, all that do not number the classes."""
    card, theirs, _ = read_checkpoint(path)
    own = network.state_dict()
    if card.classes != classes:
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
