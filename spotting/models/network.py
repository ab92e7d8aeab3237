"""The whole model."""

import logging
import os
import pkgutil
import shutil
from functools import partial
from importlib.util import find_spec
from typing import Any, Literal

import torch
from torch import Tensor, nn

from spotting.errors import SpottingError
from spotting.models.backbones import create_backbone, insert_shifts
from spotting.models.shifts import GSM, TSM
from spotting.settings import Settings, Share

log = logging.getLogger(__name__)

SHIFTS = {"gsm": GSM, "tsm": TSM}


class ModelSettings(Settings, frozen=True):
    backbone: str
    pretrained: bool | str
    options: dict[str, Any]  # for timm.create_model
    shift: Literal["none", "tsm", "gsm"]
    head: dict[str, Any]  # a class as `_target_`, and its arguments
    dropout: Share


class Network(nn.Module):
    def __init__(self, backbone: nn.Module, head: nn.Module, classifier: nn.Module) -> None:
        super().__init__()
        self.backbone, self.head, self.classifier = backbone, head, classifier
        self.is_fused = False

    def forward(self, clips: Tensor) -> Tensor:
        """From normalised RGB [clips, steps, H, W, 3] to float32 logits [clips, steps, outputs].

        The backbone runs in the precision of its input. The head is small, and a recurrence
        piles up rounding errors, so it always runs in float32.
        """
        features = self._features(clips.flatten(0, 1))
        return self.classifier(self.head(features.float().unflatten(0, clips.shape[:2])))

    @property
    def has_own_head(self) -> bool:
        return type(self.head).__module__.startswith("spotting.")

    def fuse(self) -> None:
        """Run the backbone through our own kernels, if they cover it and its device."""
        device = next(self.parameters()).device
        if device.type != "cuda" or torch.cuda.get_device_capability(device) < (8, 0):
            return
        if not (find_spec("triton") and shutil.which(os.environ.get("CC", "gcc"))):
            log.warning("The model runs in plain torch, which is slower: install triton and gcc")
            return
        from spotting.kernels import regnet

        self.is_fused = regnet.supports(self.backbone)

    def _features(self, frames: Tensor) -> Tensor:
        if self.is_fused:
            from spotting.kernels import regnet

            with torch.cuda.device_of(frames):
                return regnet.features(self.backbone, frames)
        mixed = frames.dtype != torch.float32
        with torch.autocast(frames.device.type, frames.dtype if mixed else None, enabled=mixed):
            return self.backbone(frames.permute(0, 3, 1, 2))


def build_network(settings: ModelSettings, outputs: int, steps: int) -> Network:
    """A network for clips of `steps` frames."""
    backbone = create_backbone(settings.backbone, settings.pretrained, settings.options)
    if settings.shift != "none":
        shifted = insert_shifts(backbone, partial(SHIFTS[settings.shift], steps=steps))
        if not shifted:
            raise SpottingError(
                f"{settings.backbone} has no place for a temporal shift: only RegNet, ResNet and "
                "ConvNeXt do. Set model.shift=none."
            )
    head = _build_head(settings.head, getattr(backbone, "head_hidden_size"))  # noqa: B009
    classifier = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(head.width, outputs))
    return Network(backbone.to(memory_format=torch.channels_last), head, classifier)  # type: ignore[call-overload]


def _build_head(spec: dict[str, Any], channels: int) -> Any:
    arguments = dict(spec)
    try:
        return pkgutil.resolve_name(arguments.pop("_target_", ""))(channels, **arguments)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise SpottingError(f"model.head cannot be built from {spec}: {error}") from None
