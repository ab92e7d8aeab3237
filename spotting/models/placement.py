"""Where in a backbone the temporal shifts go."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from timm.models import convnext, regnet, resnet
from torch import nn

from spotting.errors import SpottingError
from spotting.models.shifts import GSF, GSM, TSM

Shift = Literal["none", "tsm", "tsm_skip", "gsm", "gsf"]

SHIFTS = {"tsm": TSM, "tsm_skip": TSM, "gsm": GSM, "gsf": GSF}


class Place(NamedTuple):
    stage: int  # from 1
    parent: nn.Module
    block: str  # its name in the parent
    conv: str  # its name in the block


def insert_shifts(
    backbone: nn.Module, shift: Shift, stages: Sequence[int] | None, steps: int
) -> None:
    """Put a shift before each block's first convolution, or, for `tsm_skip`, before the block."""
    if shift == "none":
        return
    for place in _chosen(_places(backbone), stages):
        block = place.parent.get_submodule(place.block)
        conv = block.get_submodule(place.conv)
        channels = next(m.in_channels for m in conv.modules() if isinstance(m, nn.Conv2d))
        module = SHIFTS[shift](channels, steps)
        if shift == "tsm_skip":
            setattr(place.parent, place.block, _after(module, block=block))
        else:
            setattr(block, place.conv, _after(module, conv=conv))


def _after(shift: nn.Module, **rest: nn.Module) -> nn.Module:
    return nn.Sequential(OrderedDict(shift=shift, **rest))


def _chosen(places: list[Place], stages: Sequence[int] | None) -> list[Place]:
    if not places:
        raise SpottingError(
            "model.backbone has no place for a temporal shift: only RegNet, ResNet and "
            "ConvNeXt do. Set model.shift=none."
        )
    known = sorted({place.stage for place in places})
    if stages is not None and not (stages and set(stages) <= set(known)):
        raise SpottingError(f"model.shift_stages={list(stages)} must list some of {known}")
    return [place for place in places if stages is None or place.stage in stages]


def _places(backbone: nn.Module) -> list[Place]:
    places = []
    for network in backbone.modules():  # a user's backbone may wrap one of timm's
        stages = _stages(network)
        # The published deep ResNets shift every second block.
        is_deep = isinstance(network, resnet.ResNet) and len(list(stages[2].children())) >= 23
        conv = "conv_dw" if isinstance(network, convnext.ConvNeXt) else "conv1"
        places += [
            Place(number, stage, name, conv)
            for number, stage in enumerate(stages, 1)
            for name, block in list(stage.named_children())[:: 2 if is_deep else 1]
            if not isinstance(block, regnet.PreBottleneck)
        ]
    return places


def _stages(network: nn.Module) -> list[nn.Module]:
    if isinstance(network, resnet.ResNet):
        return [network.get_submodule(f"layer{number}") for number in (1, 2, 3, 4)]
    if isinstance(network, regnet.RegNet):
        return [stage for stage in network.children() if isinstance(stage, regnet.RegStage)]
    if isinstance(network, convnext.ConvNeXt):
        return [stage.get_submodule("blocks") for stage in network.stages]
    return []
