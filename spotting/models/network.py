"""The whole model."""

import copy
import logging
import os
import shutil
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor, nn

from spotting.errors import SpottingError
from spotting.models.backbones import create_backbone
from spotting.models.heads import GRU
from spotting.models.placement import Shift, insert_shifts
from spotting.models.plugins import build_part, width_of
from spotting.models.shifts import staggered
from spotting.models.staged import Staged
from spotting.settings import Count, Positive, Settings, Share

log = logging.getLogger(__name__)


class ModelSettings(Settings, frozen=True):
    backbone: str | dict[str, Any]  # timm's name, or a class as `_target_` and its arguments
    pretrained: bool | str
    options: dict[str, Any]  # for timm.create_model
    shift: Shift
    head: dict[str, Any]  # a class as `_target_`, and its arguments
    dropout: Share
    # A checkpoint that does not mention these has none of them.
    shift_stages: tuple[Positive, ...] | None = None  # None for all
    displacement: Count = 0  # the task's radius; any but 0 adds an output
    stagger: bool = False


class Network(nn.Module):
    def __init__(
        self, backbone: nn.Module, head: nn.Module, classifier: nn.Module, stagger: bool = False
    ) -> None:
        super().__init__()
        self.stagger = stagger
        self.backbone, self.head, self.classifier = backbone, head, classifier
        self.is_fused = False

    def forward(self, clips: Tensor) -> Tensor:
        """From normalised RGB [clips, steps, H, W, 3] to float32 logits [clips, steps, outputs].

        A displacement follows the logits as one more column. A head that works in stages gives
        [stages, clips, steps, outputs].

        The backbone runs in the precision of its input. The head is small, and a recurrence
        piles up rounding errors, so it always runs in float32.
        """
        features = self._features((staggered(clips) if self.stagger else clips).flatten(0, 1))
        return self.classifier(self._in_time(features.float().unflatten(0, clips.shape[:2])))

    @property
    def can_be_recorded(self) -> bool:
        """As a CUDA graph. A backbone or head from elsewhere may do what a graph cannot."""
        return self.is_fused and type(self.head).__module__.startswith("spotting.")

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

    def compile_kernels(self, dtype: torch.dtype) -> None:
        """Those of training, side by side. A first step would compile them one after another."""
        if not (self.is_fused and any(p.requires_grad for p in self.backbone.parameters())):
            return
        from spotting.kernels.jit import compile_for

        head = self.head if type(self.head) is GRU else nn.Identity()
        twin = copy.deepcopy(Network(self.backbone, head, nn.Identity())).train()
        twin.is_fused, device = True, next(self.parameters()).device
        steps = max(getattr(module, "steps", 1) for module in self.backbone.modules())
        clip = torch.zeros(1, steps, 64, 64, 3, dtype=dtype, device=device)
        compile_for(lambda: twin(clip).sum().backward(), device)

    def _in_time(self, features: Tensor) -> Tensor:
        if self.is_fused and self.training and type(self.head) is GRU:
            from spotting.kernels.gru import gru

            with torch.cuda.device_of(features):
                return gru(self.head.gru, features)
        return self.head(features)

    def _features(self, frames: Tensor) -> Tensor:
        if self.is_fused:
            from spotting.kernels import regnet

            with torch.cuda.device_of(frames):
                return regnet.features(self.backbone, frames)
        mixed = frames.dtype != torch.float32
        try:
            with torch.autocast(frames.device.type, frames.dtype if mixed else None, enabled=mixed):
                return self.backbone(frames.permute(0, 3, 1, 2))
        except AssertionError as error:  # as timm's transformers refuse a size
            facts: Any = self.backbone.pretrained_cfg
            if not facts.get("fixed_input_size"):
                raise
            raise SpottingError(
                f"This backbone takes frames of one size: {error} Train it with "
                f"dataset.crop={facts['input_size'][-1]}, or set model.options.img_size."
            ) from None


def build_network(settings: ModelSettings, outputs: int, steps: int) -> Network:
    """A network with `outputs` logits, for clips of `steps` frames."""
    backbone: Any = create_backbone(settings.backbone, settings.pretrained, settings.options)
    insert_shifts(backbone, settings.shift, settings.shift_stages, steps)
    columns = outputs + bool(settings.displacement)
    facts = {"steps": steps, "logits": outputs, "columns": columns}
    head = build_part(settings.head, "model.head", backbone.head_hidden_size, **facts)
    classifier: nn.Module = nn.Identity()  # each stage has its own
    if not isinstance(head, Staged):
        width = width_of(head, "model.head")
        classifier = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(width, columns))
    return Network(
        backbone.to(memory_format=torch.channels_last), head, classifier, settings.stagger
    )
