"""Backbones: from frames [n, 3, H, W] to one vector a frame."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import timm
from timm.data.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from spotting.errors import SpottingError
from spotting.models.plugins import build_part, width_of


class OwnBackbone(nn.Module):
    """A user's module, described as timm describes its own. The kernels never take it for one."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module
        self.head_hidden_size = width_of(module, "model.backbone")
        self.pretrained_cfg = {
            "mean": getattr(module, "mean", IMAGENET_DEFAULT_MEAN),
            "std": getattr(module, "std", IMAGENET_DEFAULT_STD),
        }

    def forward(self, frames: Tensor) -> Tensor:
        return self.module(frames)


def create_backbone(
    spec: str | Mapping[str, Any], pretrained: bool | str, options: Mapping[str, Any]
) -> nn.Module:
    """By timm's name, or by `_target_`. `pretrained` may be a file of weights."""
    if isinstance(spec, str):
        return _from_timm(spec, pretrained, options)
    if options:
        raise SpottingError("model.options is for timm: put arguments beside `_target_` instead")
    return OwnBackbone(build_part(spec, "model.backbone", pretrained=pretrained))


def _from_timm(name: str, pretrained: bool | str, options: Mapping[str, Any]) -> nn.Module:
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
