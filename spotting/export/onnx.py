"""A spotter as one ONNX file: from a window's pixels to its scores."""

import logging
import math
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
import torch
from torch import Tensor, nn
from torch.export import Dim
from torch.nn.functional import adaptive_max_pool1d, scaled_dot_product_attention
from torch.overrides import TorchFunctionMode

from spotting.errors import SpottingError
from spotting.files import atomic
from spotting.spotter import Spotter

LEAST_SIDE = 64  # the tracer fixes the side of a feature map that is one pixel wide
OPSET = 18


class _Scorer(nn.Module):
    def __init__(self, spotter: Spotter) -> None:
        super().__init__()
        self.network, self.scores = spotter.network, spotter.scores
        self.mean = nn.Buffer(torch.tensor(spotter.card.normalize.mean))
        self.std = nn.Buffer(torch.tensor(spotter.card.normalize.std))

    def forward(self, frames: Tensor, lengths: Tensor) -> Tensor:
        """From uint8 RGB [clips, steps, H, W, 3], of which the first `lengths` are not padding."""
        shown = torch.arange(frames.shape[1]) < lengths[:, None]
        clips = (frames / 255 - self.mean) / self.std * shown[..., None, None, None]
        with _Portable():
            return self.scores(clips)


class _Portable(TorchFunctionMode):
    """Equivalents of the two calls in our heads that the exporter cannot translate."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is adaptive_max_pool1d and not kwargs.get("return_indices"):
            return _pooled(*args)
        if func is scaled_dot_product_attention and args[0].ndim == 3:
            return func(*(x[:, None] for x in args[:3]), *args[3:], **kwargs)[:, 0]
        return func(*args, **kwargs)


def _pooled(x: Tensor, size: int) -> Tensor:
    steps = x.shape[-1]
    spans = [range(n * steps // size, math.ceil((n + 1) * steps / size)) for n in range(size)]
    widest = max(map(len, spans))
    index = torch.tensor([[*span] + [span[-1]] * (widest - len(span)) for span in spans])
    return x[..., index].amax(-1)


def write_onnx(file: Path, spotter: Spotter) -> None:
    """`spotter` is on the CPU. The number of clips and the size of the pictures stay free."""
    if not find_spec("onnxscript"):
        raise SpottingError("format=onnx needs two more packages: pip install onnx onnxscript")
    program = _traced(spotter)
    program.model.metadata_props["card"] = msgspec.json.encode(spotter.card).decode()
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with the paths of this machine
    with atomic(file) as stream:
        stream.write(program.model_proto.SerializeToString())


def _traced(spotter: Spotter) -> torch.onnx.ONNXProgram:
    card = spotter.card
    height = card.framing.crop or card.framing.height or 224
    width = card.framing.crop or card.framing.width or height
    if not getattr(spotter.network.backbone, "pretrained_cfg", {}).get("fixed_input_size"):
        height, width = max(height, LEAST_SIDE), max(width, LEAST_SIDE)
    frames = torch.zeros(2, card.clip_length, height, width, 3, dtype=torch.uint8)
    # A backbone that takes one size alone, as a transformer does, fixes it.
    free = {0: Dim.AUTO, 2: Dim.AUTO, 3: Dim.AUTO}, {0: Dim.AUTO}
    for name in ("torch.onnx", "onnxscript"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        try:
            program = torch.onnx.export(
                _Scorer(spotter).eval(),
                (frames, torch.tensor([card.clip_length, 1])),
                input_names=["frames", "lengths"],
                output_names=["scores"],
                dynamic_shapes=free,
                opset_version=OPSET,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            cause = error.__cause__ or error
            raise SpottingError(f"torch cannot export this model to ONNX: {cause}") from None
    assert program is not None
    return program
