"""From a recipe and its videos to a model and loaders."""

from collections.abc import Sequence
from typing import Any

import torch
from msgspec.structs import replace

from spotting.augment.layers import Normalize
from spotting.augment.looks import Augment
from spotting.checkpoint import Card
from spotting.devices import choose_dtype
from spotting.loading.batches import Plan
from spotting.models import build_network
from spotting.sampling.clips import RandomClips
from spotting.sampling.tracks import Track
from spotting.spotter import Spotter
from spotting.training.recipe import Recipe
from spotting.training.splits import Splits


def new_spotter(
    recipe: Recipe, splits: Splits, device: torch.device, *, pretrained: bool
) -> Spotter:
    torch.manual_seed(recipe.seed)
    bare = replace(recipe.model, pretrained=False)
    model = recipe.model if pretrained else bare
    network = build_network(model, 1 + len(splits.classes), recipe.clips.length).to(device)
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
