"""From another project's run to a checkpoint with its card."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torch import Tensor

from spotting.augment.layers import Normalize
from spotting.checkpoint import Card, Checkpoint
from spotting.errors import SpottingError, some
from spotting.importing.architecture import describe
from spotting.importing.facts import Custom, Facts, settle, settle_classes
from spotting.importing.files import Peer, find_weights, read_weights
from spotting.importing.records import read_record
from spotting.importing.renaming import rename
from spotting.loading.windows import Windows
from spotting.models import ModelSettings, build_network
from spotting.sampling.framing import Framing
from spotting.sampling.timeline import Sampling
from spotting.scoring.prediction import Decision

log = logging.getLogger(__name__)

# The projects choose neither. `spotting infer` can override both.
THRESHOLD = 0.5
BATCH_SIZE = 8


def import_run(
    run: Path,
    classes: tuple[str, ...] | None,
    given: Mapping[str, Any],
    customs: Mapping[Peer, Custom],
) -> Checkpoint:
    """`run` is a folder or a file in one. `given` has the `Facts` that the user knows."""
    file = find_weights(run)
    peer, theirs = read_weights(file)
    log.info(f"Importing {file}")
    record = read_record(file.parent)
    try:
        model = describe(theirs)
        weights = rename(theirs, model)
    except SpottingError as error:
        raise SpottingError(f"{file}: {error}") from None
    except (LookupError, RuntimeError) as error:
        raise SpottingError(f"{file} is not a complete model: {error}") from None
    if (positions := weights.get("head.positions")) is not None:
        record.facts["clip_length"] = len(positions)
    facts = settle(given, record, customs[peer])
    logits = len(weights["classifier.1.bias"]) - bool(model.displacement)
    card = _card(model, settle_classes(classes, record, facts, logits - 1), facts)
    return Checkpoint(card, _fitted(weights, card, file))


def _card(model: ModelSettings, classes: tuple[str, ...], facts: Facts) -> Card:
    return Card(
        classes=classes,
        model=model,
        clip_length=facts.clip_length,
        sampling=Sampling(facts.stride, (facts.rate,) if facts.rate else ()),
        framing=Framing(facts.height, facts.width or None, facts.crop or None),
        normalize=Normalize(facts.mean, facts.std),
        windows=Windows(
            overlap=facts.overlap,
            pad_tail=True,
            flip=facts.flip,
            multi_crop=False,
            batch_size=BATCH_SIZE,
        ),
        decision=Decision(facts.nms, facts.window, THRESHOLD),
        offset=facts.offset,
    )


def _fitted(weights: dict[str, Tensor], card: Card, file: Path) -> dict[str, Tensor]:
    """In the network's own types, and only if they fill it exactly."""
    network = build_network(card.model, 1 + len(card.classes), card.clip_length)
    wanted = {name: tensor.shape for name, tensor in network.state_dict().items()}
    found = {name: tensor.shape for name, tensor in weights.items()}
    if unfit := sorted({name for name, _ in wanted.items() ^ found.items()}):
        raise SpottingError(
            f"{file} does not fit {card.model.backbone} on clips of {card.clip_length} RGB frames. "
            f"These are missing, spare or of another shape: {some(unfit)}"
        )
    network.load_state_dict(weights)
    return network.state_dict()
