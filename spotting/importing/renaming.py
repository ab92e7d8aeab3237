"""Another project's tensors, under our names and in our layouts."""

import re
from collections.abc import Mapping

import torch
from torch import Tensor

from spotting.errors import SpottingError
from spotting.models import ModelSettings

# After joint training, the first classifier is the target data set's.
CLASSIFIERS = ("_pred_fine._fc_out._fc_out", "_pred_fine._fc1._fc_out", "_pred_fine._fc_out")
OTHER_DATA_SET = "_pred_fine._fc2."
DISPLACEMENT = "_pred_displ._fc_out"

TERMS = {
    "ln": "norm",
    "convw": "near",
    "convkw": "far",
    "psi": "window_gate",
    "fc": "point",
    "global_fc": "clip_gate",
}
BRANCHES = {"": "own", "1": "fine", "2": "coarse"}
TERM = re.compile(rf"(head\.\w+\.\d+)\.({'|'.join(TERMS)})([12]?)\.(weight|bias)")
RENAMES = (
    (r"^_features\.", "backbone."),
    (r"\.gsm?\.conv3D\.", ".shift.gate_"),
    (r"\.gsm?\.bn\.", ".shift.norm."),
    (r"\.gs\.channel_conv1\.", ".shift.blend."),
    (r"\.net\.", ".conv."),
    (r"^_pred_fine\._gru\.", "head.gru."),
    (r"^temp_enc$", "head.positions"),
    (r"^_temp_fine\._sgp\.", "head.blocks."),
    (r"^_temp_fine\._sgpMixer\.", "head.mixers."),
    (r"^(head\..*)\.concat_fc\.", r"\1.join."),
    (r"^(head\..*)\.gn\.", r"\1.feed.0."),
    (r"^(head\..*)\.mlp\.0\.", r"\1.feed.1."),
    (r"^(head\..*)\.mlp\.2\.", r"\1.feed.3."),
)


def rename(theirs: Mapping[str, Tensor], model: ModelSettings) -> dict[str, Tensor]:
    """What is not recognised keeps its name, so that loading it fails."""
    weights = {key: value for key, value in theirs.items() if not key.startswith(OTHER_DATA_SET)}
    ours = _take_classifier(weights)
    for key in [key for key in weights if ".channel_conv1." in key]:
        second = weights.pop(key.replace("channel_conv1", "channel_conv2"))
        weights[key] = torch.cat([weights[key], second])
    if model.shift == "tsm_skip":
        weights = _with_shifts_before_blocks(weights)
    for key, value in weights.items():
        name = _our_name(key)
        if name.endswith(".gate_weight"):  # from [half, C, time, 3, 3]
            value = value.transpose(1, 2).flatten(0, 1)
        ours[name] = value.flatten() if ".norm." in name and value.ndim == 3 else value
    return ours


def _take_classifier(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """The classes and the displacement, as one layer."""
    layers = [name for name in (*CLASSIFIERS, DISPLACEMENT) if f"{name}.weight" in weights]
    if not set(layers) & set(CLASSIFIERS):
        raise SpottingError("It has no classifier")
    return {
        f"classifier.1.{part}": torch.cat([weights.pop(f"{name}.{part}") for name in layers])
        for part in ("weight", "bias")
    }


def _with_shifts_before_blocks(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    shifted = {key.partition(".net.")[0].rpartition(".")[0] for key in weights if ".net." in key}
    block = re.compile(rf"^({'|'.join(map(re.escape, shifted))})\.")
    return {block.sub(r"\1.block.", key).replace(".net.", "."): v for key, v in weights.items()}


def _our_name(key: str) -> str:
    for pattern, replacement in RENAMES:
        key = re.sub(pattern, replacement, key)
    if match := TERM.fullmatch(key):
        layer, term, branch, part = match.groups()
        return f"{layer}.{BRANCHES[branch]}.{TERMS[term]}.{part}"
    return key
