"""Which model a set of weights belongs to. They tell it all, and not every run has a config."""

import re
from collections.abc import Mapping
from typing import Any

from torch import Tensor

from spotting.errors import SpottingError
from spotting.models import ModelSettings
from spotting.models.placement import Shift

Weights = Mapping[str, Tensor]

DROPOUT = 0.5  # in all four projects; it has no part in prediction
# A weight of the last stage, and its length, that only this backbone has.
BACKBONES = {
    "regnety_002": ("s4.b1.conv3.conv.weight", 368),
    "regnety_008": ("s4.b1.conv3.conv.weight", 768),
    "resnet50": ("layer4.0.conv3.weight", 2048),
    "resnet18": ("layer4.0.downsample.0.weight", 512),
    "convnext_tiny": ("stages.3.blocks.0.gamma", 768),
}
SHIFTED_STAGE = re.compile(r"_features\.(?:(?:s|layer)(\d)|stages\.(\d))\..*\.net\.")


def describe(weights: Weights) -> ModelSettings:
    found = (match for key in weights if (match := SHIFTED_STAGE.match(key)))
    stages = sorted({int(match[1]) if match[1] else int(match[2]) + 1 for match in found})
    return ModelSettings(
        backbone=_backbone(weights),
        pretrained=False,
        options={},
        shift=_shift(weights) if stages else "none",
        shift_stages=tuple(stages) or None,
        head=_head(weights),
        dropout=DROPOUT,
        displacement=int("_pred_displ._fc_out.weight" in weights),
    )


def _backbone(weights: Weights) -> str:
    for name, (key, length) in BACKBONES.items():
        if len(weights.get(f"_features.{key}", ())) == length:
            return name
    raise SpottingError(f"Its backbone is none of {', '.join(BACKBONES)}")


def _shift(weights: Weights) -> Shift:
    if any(".channel_conv1." in key for key in weights):
        return "gsf"
    # E2E-Spot's TSM overwrites its input, so its weights were trained with a shifted skip path.
    return "gsm" if any(".conv3D." in key for key in weights) else "tsm_skip"


def _head(weights: Weights) -> dict[str, Any]:
    if "_temp_fine._sgp.0.psi.weight" in weights:
        kernel, wide = (
            weights[f"_temp_fine._sgp.0.{n}.weight"].shape[-1] for n in ("psi", "convkw")
        )
        return {
            "_target_": "spotting.models.SGPMixer",
            "levels": sum(key.endswith(".concat_fc.weight") for key in weights),
            "kernel": kernel,
            "ratio": (wide - 1) / (kernel + 1),
        }
    if (recurrent := weights.get("_pred_fine._gru.weight_hh_l0")) is not None:
        return {
            "_target_": "spotting.models.GRU",
            "layers": sum(bool(re.search(r"_gru\.weight_hh_l\d+$", key)) for key in weights),
            "most_hidden": recurrent.shape[1],
        }
    if "_pred_fine._fc_out.weight" in weights:
        return {"_target_": "spotting.models.Linear"}
    raise SpottingError("Its head cannot be imported: only linear, GRU and SGP-Mixer heads can")
