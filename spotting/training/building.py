"""Making a new network ready to learn."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import torch

from spotting.augment.layers import Normalize
from spotting.checkpoint import Card, ClipCard, read_checkpoint
from spotting.errors import SpottingError, some
from spotting.models import Network
from spotting.models.staged import Staged
from spotting.training.recipe import Recipe
from spotting.training.record import differences, flatten

log = logging.getLogger(__name__)

PLAIN = Normalize((0, 0, 0), (1, 1, 1))


def starting_weights(recipe: Recipe, pretrained: bool) -> bool | str:
    """The backbone's, unless a checkpoint's are to replace them."""
    return pretrained and not recipe.start_from and recipe.model.pretrained


def normalize_of(backbone: Any) -> Normalize:
    values = (
        torch.as_tensor(backbone.pretrained_cfg[k], dtype=torch.float64) for k in ("mean", "std")
    )
    return Normalize(*(tuple(each.flatten().tolist()) for each in values))


def prepare_network(
    network: Network, card: Card | ClipCard, recipe: Recipe, *, pretrained: bool
) -> None:
    if pretrained and recipe.start_from:
        _take_weights(network, Path(recipe.start_from).expanduser(), card)
    _freeze(network, recipe.freeze)
    if recipe.train.fused:
        network.fuse()


def _take_weights(network: Network, path: Path, card: Any) -> None:
    """All of another run's, or with other classes, all that do not number the classes."""
    other, theirs, _ = read_checkpoint(path, type(card))
    if other.model.stagger != card.model.stagger:
        log.warning(f"{path} has model.stagger={other.model.stagger}, and must unlearn that here")
    own = network.state_dict()
    if _outputs(other) != _outputs(card):
        part = "head." if isinstance(network.head, Staged) else "classifier."
        log.info(f"{path} has other outputs, so the {part[:-1]} starts afresh")
        theirs |= {name: tensor for name, tensor in own.items() if name.startswith(part)}
    shapes = [{(name, tensor.shape) for name, tensor in each.items()} for each in (own, theirs)]
    if odd := sorted({name for name, _ in shapes[0] ^ shapes[1]}):
        wanted, given = (dict(flatten(msgspec.to_builtins(c.model))) for c in (other, card))
        causes = [
            f"model.{key}={wanted[key]}" for key in differences(wanted, given) if key in wanted
        ]
        cause = f"it has {' '.join(causes)}" if causes else f"it differs in {some(odd, 3)}"
        raise SpottingError(f"start_from={path} has another model: {cause}")
    network.load_state_dict(theirs)


def _outputs(card: Card | ClipCard) -> tuple[object, ...]:
    if isinstance(card, Card):
        return card.classes, card.joint, card.heads, bool(card.model.displacement)
    return list(card.vocabulary.heads.items())[: card.vocabulary.learned], card.imitated


def _freeze(network: Network, names: Sequence[str]) -> None:
    parts = dict(network.named_modules())
    for name in names:
        if name not in parts:
            known = (part for part in parts if part and part.count(".") < 2)
            raise SpottingError(f"freeze: the model has no part {name!r}, but {some(known, 20)}")
        parts[name].requires_grad_(False)
    if not any(parameter.requires_grad for parameter in network.parameters()):
        raise SpottingError("freeze leaves nothing to learn")
