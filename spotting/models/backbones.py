"""timm's networks, and the places in them where a temporal shift goes."""

from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import timm
from timm.models import convnext, regnet, resnet
from torch import nn

from spotting.errors import SpottingError


def create_backbone(name: str, pretrained: bool | str, options: Mapping[str, Any]) -> nn.Module:
    """A timm network that gives one vector a frame. `pretrained` may be a file of weights."""
    if not timm.is_model(name):
        raise SpottingError(f"model.backbone={name} is not a timm model; see timm.list_models()")
    weights = {"file": str(Path(pretrained).expanduser())} if isinstance(pretrained, str) else None
    if weights and not Path(weights["file"]).is_file():
        raise SpottingError(f"model.pretrained is neither true, false nor a file: {pretrained}")
    try:
        return timm.create_model(
            name, bool(pretrained), pretrained_cfg_overlay=weights, num_classes=0, **options
        )
    except TypeError as error:
        raise SpottingError(f"model.options does not suit {name}: {error}") from None
    except Exception as error:  # the hub's client raises many kinds
        if not pretrained:
            raise
        raise SpottingError(
            f"Cannot get pretrained weights for {name}. Set model.pretrained to a file of "
            f"weights, or to false. The cause: {error}"
        ) from None


def insert_shifts(backbone: nn.Module, shift: Callable[[int], nn.Module]) -> int:
    """Put `shift(channels)` before the first convolution of each block, and count the blocks."""
    places = list(_shift_places(backbone))
    for block, name in places:
        conv = block.get_submodule(name)
        channels = next(m.in_channels for m in conv.modules() if isinstance(m, nn.Conv2d))
        setattr(block, name, nn.Sequential(OrderedDict(shift=shift(channels), conv=conv)))
    return len(places)


def _shift_places(backbone: nn.Module) -> Iterator[tuple[nn.Module, str]]:
    if isinstance(backbone, resnet.ResNet):
        stages = [list(backbone.get_submodule(f"layer{n}").children()) for n in (1, 2, 3, 4)]
        every = 2 if len(stages[2]) >= 23 else 1  # as the published deep ResNets have it
        yield from ((block, "conv1") for stage in stages for block in stage[::every])
    for block in backbone.modules():
        if isinstance(block, regnet.Bottleneck):
            yield block, "conv1"
        elif isinstance(block, convnext.ConvNeXtBlock):
            yield block, "conv_dw"
