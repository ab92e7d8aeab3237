"""A bidirectional GRU in training, at one launch a step for both directions. cuDNN takes several
for each, and the card is all but idle meanwhile.

Tensors are [clips, steps, direction, part, hidden]. A program takes a tile of clips and of hidden
units. `drive` is what the input adds to the three gates, and `echo` what the last state adds.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor, nn
from torch.nn.functional import linear

from spotting.kernels.jit import Kernel

PRECISION = "tf32"  # as cuDNN's by default
LAUNCH = {"TILE": 16, "DEPTH": 128, "num_warps": 2, "num_stages": 3}


def gru(layers: nn.GRU, x: Tensor) -> Tensor:
    weights: Any = layers.all_weights
    for both in zip(weights[::2], weights[1::2], strict=True):
        from_input, from_state, bias, state_bias = map(torch.cat, zip(*both, strict=True))
        drive = linear(x, from_input, bias).unflatten(2, (2, 3, -1))
        x = _Recurrence.apply(drive, from_state, state_bias).flatten(2)
    return x


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, drive: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        out = drive.new_empty(drive[:, :, :, 0].shape)
        kept = drive.new_empty(*drive.shape[:3], 5, drive.shape[4])
        _each_step(_advance, range(drive.shape[1]), drive, weight, bias, out, kept)
        context.save_for_backward(weight, kept)
        return out

    @staticmethod
    def backward(context: Any, grad: Tensor) -> Any:
        weight, kept = context.saved_tensors
        drive_grad, echo_grad = (kept.new_empty(kept[:, :, :, :3].shape) for _ in range(2))
        grads = grad.clone(memory_format=torch.contiguous_format), drive_grad, echo_grad
        _each_step(_retreat, range(kept.shape[1])[::-1], kept, weight, *grads)
        weight_grad = torch.einsum("csdgo,csdi->dgoi", echo_grad, kept[:, :, :, 4])
        return drive_grad, weight_grad.flatten(0, 2), echo_grad.sum((0, 1)).flatten()


def _each_step(kernel: Kernel, order: range, *tensors: Tensor) -> None:
    clips, steps, _, _, hidden = tensors[0].shape
    launch = kernel[triton.cdiv(hidden, LAUNCH["TILE"]), triton.cdiv(clips, LAUNCH["TILE"]), 2]
    for step in order:
        launch(*tensors, step, clips, steps, hidden, PRECISION=PRECISION, **LAUNCH)


@triton.jit
def _own(step: tl.int32, clips: tl.int32, steps: tl.int32, TILE: tl.constexpr) -> tl.tuple:
    """This program's units, its rows and which of them exist, and how far on a step later lies."""
    direction, clip = tl.program_id(2), tl.program_id(1) * TILE + tl.arange(0, TILE)[:, None]
    rows = (clip * steps + tl.where(direction == 0, step, steps - 1 - step)) * 2 + direction
    units = tl.program_id(0) * TILE + tl.arange(0, TILE)[None, :]
    return units, rows, clip < clips, 2 - 4 * direction


@Kernel
def _advance(
    drive: tl.tensor, weight: tl.tensor, bias: tl.tensor, out: tl.tensor, kept: tl.tensor,
    step: tl.int32, clips: tl.int32, steps: tl.int32, HIDDEN: tl.constexpr,
    TILE: tl.constexpr, DEPTH: tl.constexpr, PRECISION: tl.constexpr,
) -> None:  # fmt: skip
    """`kept` gets the reset and update gates, the candidate, its echo, and the last state."""
    units, rows, real, later = _own(step, clips, steps, TILE)
    inside, gates = real & (units < HIDDEN), tl.program_id(2) * 3 * HIDDEN + units
    last = out + (rows - later) * HIDDEN
    before = tl.load(last + units, inside & (step > 0), 0)
    at = drive + rows * 3 * HIDDEN + units
    reset = tl.load(at, inside) + tl.load(bias + gates, units < HIDDEN)
    update = tl.load(at + HIDDEN, inside) + tl.load(bias + gates + HIDDEN, units < HIDDEN)
    candidate = tl.load(at + 2 * HIDDEN, inside)
    echo = tl.zeros_like(reset) + tl.load(bias + gates + 2 * HIDDEN, units < HIDDEN)
    for first in range(0, HIDDEN, DEPTH):
        sources = first + tl.arange(0, DEPTH)
        state = tl.load(last + sources[None, :], real & (sources[None, :] < HIDDEN) & (step > 0), 0)
        own, some = weight + gates * HIDDEN + sources[:, None], sources[:, None] < HIDDEN
        some &= units < HIDDEN
        reset = tl.dot(state, tl.load(own, some, 0), reset, PRECISION)
        update = tl.dot(state, tl.load(own + HIDDEN * HIDDEN, some, 0), update, PRECISION)
        echo = tl.dot(state, tl.load(own + 2 * HIDDEN * HIDDEN, some, 0), echo, PRECISION)
    reset, update = tl.sigmoid(reset), tl.sigmoid(update)
    candidate = 2 * tl.sigmoid(2 * (candidate + reset * echo)) - 1
    tl.store(out + rows * HIDDEN + units, candidate + update * (before - candidate), inside)
    parts = reset, update, candidate, echo, before
    for part in tl.static_range(5):
        tl.store(kept + (rows * 5 + part) * HIDDEN + units, parts[part], inside)


@Kernel
def _retreat(
    kept: tl.tensor, weight: tl.tensor, grad: tl.tensor, drive_grad: tl.tensor,
    echo_grad: tl.tensor, step: tl.int32, clips: tl.int32, steps: tl.int32, HIDDEN: tl.constexpr,
    TILE: tl.constexpr, DEPTH: tl.constexpr, PRECISION: tl.constexpr,
) -> None:  # fmt: skip
    """What the update gate keeps of the last state is added to that step's `grad`."""
    units, rows, real, later = _own(step, clips, steps, TILE)
    inside, at = real & (units < HIDDEN), kept + rows * 5 * HIDDEN + units
    reset, update = tl.load(at, inside), tl.load(at + HIDDEN, inside)
    candidate, echo = tl.load(at + 2 * HIDDEN, inside), tl.load(at + 3 * HIDDEN, inside)
    before, own_grad = tl.load(at + 4 * HIDDEN, inside), grad + rows * HIDDEN + units
    flow = tl.load(own_grad, inside)
    earlier = tl.load(own_grad - later * HIDDEN, inside & (step > 0))
    for first in range(0, 3 * HIDDEN, DEPTH):
        gates = first + tl.arange(0, DEPTH)
        some = real & (gates[None, :] < 3 * HIDDEN) & (step + 1 < steps)
        following = tl.load(echo_grad + (rows + later) * 3 * HIDDEN + gates[None, :], some, 0)
        own = weight + (tl.program_id(2) * 3 * HIDDEN + gates[:, None]) * HIDDEN + units
        weights = tl.load(own, (gates[:, None] < 3 * HIDDEN) & (units < HIDDEN), 0)
        flow = tl.dot(following, weights, flow, PRECISION)
    tl.store(own_grad - later * HIDDEN, earlier + flow * update, inside & (step > 0))
    candidate_grad = flow * (1 - update) * (1 - candidate * candidate)
    parts = (
        candidate_grad * echo * reset * (1 - reset),
        flow * (before - candidate) * update * (1 - update),
        candidate_grad,
    )
    for part in tl.static_range(3):
        place = (rows * 3 + part) * HIDDEN + units
        tl.store(drive_grad + place, parts[part], inside)
        tl.store(echo_grad + place, parts[part] * (reset if part == 2 else 1), inside)
