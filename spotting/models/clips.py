"""A model that names a whole clip, or what will follow it."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from spotting.errors import SpottingError
from spotting.models.backbones import create_backbone
from spotting.models.causal import standard
from spotting.models.network import ModelSettings, Network
from spotting.models.placement import insert_shifts
from spotting.models.plugins import build_part, width_of
from spotting.models.staged import Staged
from spotting.sampling.picking import PickSettings


class Outputs(NamedTuple):
    logits: Tensor  # [clips, steps, outputs]; the last step's are the answer
    drift: Tensor | None  # [clips, steps - 1]: a causal head's squared error on the next features


class Given(nn.Module):
    """In a backbone's place where its features are read from files."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.head_hidden_size = width


class ClipNetwork(Network):
    """A step is a frame, or the mean of a subclip. Without `stepwise`, all are pooled into one."""

    rows: Tensor

    def __init__(
        self, parts: tuple[nn.Module, nn.Module, nn.Module], clips: PickSettings, stepwise: bool
    ) -> None:
        super().__init__(*parts)
        self.stepwise, self.has_subclips = stepwise, bool(clips.subclips.frames)
        self.register_buffer("rows", torch.from_numpy(clips.rows), persistent=False)

    def forward(self, clips: Tensor) -> Any:
        """From normalised RGB [clips, length, H, W, 3], or features [clips, length, C]."""
        features = self.step_features(
            clips[:, self.rows] if self.has_subclips else clips[:, :, None]
        )
        states, drift = self.states(features), None
        if self.stepwise and getattr(self.head, "is_causal", False):
            drift = (states[:, :-1] - standard(features[:, 1:]).detach()).square().mean(-1)
        return Outputs(self.classifier(states), drift)

    def step_features(self, steps: Tensor) -> Tensor:
        """From [clips, steps, frames of a step, ...] to float32 [clips, steps, channels]."""
        if not isinstance(self.backbone, Given):
            steps = self._features(steps.flatten(0, 2)).unflatten(0, steps.shape[:3])
        return steps.float().mean(2)

    def states(self, features: Tensor) -> Tensor:
        states = self._in_time(features)
        return states if self.stepwise else states.mean(1, keepdim=True)


def build_clip_network(
    settings: ModelSettings, clips: PickSettings, outputs: int, *, stepwise: bool, given: int | None
) -> ClipNetwork:
    """`given` is the width of features that are read from files, if they are."""
    backbone: Any = Given(given) if given else None
    if not given:
        backbone = create_backbone(settings.backbone, settings.pretrained, settings.options)
        reach = clips.subclips.frames or clips.length
        insert_shifts(backbone, settings.shift, settings.shift_stages, reach)
    facts = {"steps": len(clips.rows), "logits": outputs, "columns": outputs}
    head = build_part(settings.head, "model.head", backbone.head_hidden_size, **facts)
    if isinstance(head, Staged):
        raise SpottingError("model.head works in stages, which serves spotting only")
    linear = nn.Linear(width_of(head, "model.head"), outputs)
    classifier = nn.Sequential(nn.Dropout(settings.dropout), linear)
    parts = backbone.to(memory_format=torch.channels_last), head, classifier
    return ClipNetwork(parts, clips, stepwise)
