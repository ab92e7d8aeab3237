"""A matrix product over few channels, with its batch norm and ReLU.

The product is never stored: making it again in each pass is quicker than reading it. A program
takes every channel of its share of the pixels. `table` and `floor` are as for the plain norm.

Where `PATCHES` is set, x is RGB of `height` and `width`, and the 27 inputs of a pixel are the
3 x 3 patch around it, with a stride of 2.
"""

import triton
import triton.language as tl

from spotting.kernels.conv_kernels import locate
from spotting.kernels.jit import Kernel
from spotting.kernels.norm_kernels import add_sums, batch_terms, row


@triton.jit
def _inputs(
    x: tl.tensor, rows: tl.tensor, pixels: tl.int32, inputs: tl.int32,
    height: tl.int32, width: tl.int32, INPUTS: tl.constexpr, PATCHES: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    if PATCHES:
        taps = tl.arange(0, INPUTS)[None, :]
        frame, line, place = locate(rows, tl.cdiv(height, 2), tl.cdiv(width, 2))
        corners = x + ((frame * height + 2 * line - 1).to(tl.int64) * width + 2 * place - 1) * 3
        # A bit for each tap, and so an octal digit for each pixel of the patch, the last first.
        inside = tl.where(rows < pixels, 0o777_777_777, 0)
        inside &= tl.where(line > 0, -1, 0o777_777_000)
        inside &= tl.where(2 * line + 1 < height, -1, 0o000_777_777)
        inside &= tl.where(place > 0, -1, 0o770_770_770)
        inside &= tl.where(2 * place + 1 < width, -1, 0o077_077_077)
        at = corners + taps // 9 * width * 3 + taps % 9
        return tl.load(at, inside & (1 << taps) != 0, 0)
    else:
        return _tile(x, rows, pixels, inputs, INPUTS)


@triton.jit
def _places(rows: tl.tensor, count: tl.int32, channels: tl.int32, TILE: tl.constexpr) -> tl.tuple:
    columns = tl.arange(0, TILE)[None, :]
    return rows.to(tl.int64) * channels + columns, (rows < count) & (columns < channels)


@triton.jit
def _tile(
    x: tl.tensor, rows: tl.tensor, count: tl.int32, channels: tl.int32, TILE: tl.constexpr
) -> tl.tensor:
    at, inside = _places(rows, count, channels, TILE)
    return tl.load(x + at, inside, 0)


@triton.jit
def _add_pairs(
    pairs: tl.tensor, paired: tl.tensor, alone: tl.tensor, inputs: tl.int32, channels: tl.int32
) -> None:
    at, inside = _places(tl.arange(0, paired.shape[0])[:, None], inputs, channels, paired.shape[1])
    tl.atomic_add(pairs + at, paired, inside, sem="relaxed")
    columns = tl.arange(0, paired.shape[1])
    last = pairs + inputs * channels + columns
    tl.atomic_add(last, tl.sum(alone, 0), columns < channels, sem="relaxed")


@Kernel
def moments(
    x: tl.tensor, matrix: tl.tensor, pivot: tl.tensor, sums: tl.tensor, pairs: tl.tensor,
    pixels: tl.int32, height: tl.int32, width: tl.int32, x_octets: tl.int32, octets: tl.int32,
    PATCHES: tl.constexpr, INPUTS: tl.constexpr, TILE: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    """Sums of the product and of its square, both less the first pixel, which goes to `pivot`.

    `pairs` gets the sums of the inputs: times each input, and in a last row alone.
    """
    inputs, channels, columns = x_octets * 8, octets * 8, tl.arange(0, TILE)[None, :]
    weights = _tile(matrix, tl.arange(0, INPUTS)[:, None], inputs, channels, TILE)
    top = tl.arange(0, ROWS)[:, None]
    given = _inputs(x, top, 1, inputs, height, width, INPUTS, PATCHES)
    origin = tl.sum(tl.dot(given, weights, input_precision="ieee"), 0, keep_dims=True)
    origin = origin.to(weights.dtype)
    tl.store(pivot + columns, origin, (columns < channels) & (tl.program_id(0) == 0))
    first, second = tl.zeros((ROWS, TILE), tl.float32), tl.zeros((ROWS, TILE), tl.float32)
    paired, alone = tl.zeros((INPUTS, INPUTS), tl.float32), tl.zeros((ROWS, INPUTS), tl.float32)
    for start in range(tl.program_id(0) * ROWS, pixels, tl.num_programs(0) * ROWS):
        given = _inputs(x, start + top, pixels, inputs, height, width, INPUTS, PATCHES)
        values = tl.dot(given, weights, input_precision="ieee")
        values = tl.where(start + top < pixels, values - origin, 0)
        first += values
        second += values * values
        paired = tl.dot(tl.trans(given), given, paired, input_precision="ieee")
        alone += given
    add_sums(sums, first, second, columns, channels)
    _add_pairs(pairs, paired, alone, inputs, inputs)


@Kernel
def apply(
    x: tl.tensor, matrix: tl.tensor, table: tl.tensor, residual: tl.tensor, out: tl.tensor,
    floor: tl.float32,
    pixels: tl.int32, height: tl.int32, width: tl.int32, x_octets: tl.int32, octets: tl.int32,
    PATCHES: tl.constexpr, INPUTS: tl.constexpr, TILE: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    inputs, channels, columns = x_octets * 8, octets * 8, tl.arange(0, TILE)[None, :]
    weights = _tile(matrix, tl.arange(0, INPUTS)[:, None], inputs, channels, TILE)
    scale, shift = row(table, 0, columns, channels), row(table, 1, columns, channels)
    for start in range(tl.program_id(0) * ROWS, pixels, tl.num_programs(0) * ROWS):
        rows = start + tl.arange(0, ROWS)[:, None]
        given = _inputs(x, rows, pixels, inputs, height, width, INPUTS, PATCHES)
        values = tl.dot(given, weights, input_precision="ieee") * scale + shift
        if residual is not None:
            values += _tile(residual, rows, pixels, channels, TILE)
        at, inside = _places(rows, pixels, channels, TILE)
        tl.store(out + at, tl.maximum(values, floor, propagate_nan=tl.PropagateNan.ALL), inside)


@Kernel
def project(
    x: tl.tensor, matrix: tl.tensor, table: tl.tensor, grad: tl.tensor, out: tl.tensor,
    passed: tl.tensor, pairs: tl.tensor, floor: tl.float32,
    pixels: tl.int32, height: tl.int32, width: tl.int32, x_octets: tl.int32, octets: tl.int32,
    PATCHES: tl.constexpr, INPUTS: tl.constexpr, TILE: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    """`pairs` gets the sums of what passes the ReLU: times each input, and in a last row alone.

    After a residual only `out` tells what passes, and that gradient is kept in `passed`.
    """
    inputs, channels, columns = x_octets * 8, octets * 8, tl.arange(0, TILE)[None, :]
    weights = _tile(matrix, tl.arange(0, INPUTS)[:, None], inputs, channels, TILE)
    scale, shift = row(table, 0, columns, channels), row(table, 1, columns, channels)
    paired, alone = tl.zeros((INPUTS, TILE), tl.float32), tl.zeros((ROWS, TILE), tl.float32)
    for start in range(tl.program_id(0) * ROWS, pixels, tl.num_programs(0) * ROWS):
        rows = start + tl.arange(0, ROWS)[:, None]
        given = _inputs(x, rows, pixels, inputs, height, width, INPUTS, PATCHES)
        flow = _tile(grad, rows, pixels, channels, TILE)
        if out is None:
            values = tl.dot(given, weights, input_precision="ieee")
            flow = tl.where(values * scale + shift > floor, flow, 0)
        else:
            flow = tl.where(_tile(out, rows, pixels, channels, TILE) > floor, flow, 0)
            at, inside = _places(rows, pixels, channels, TILE)
            tl.store(passed + at, flow, inside)
        paired = tl.dot(tl.trans(given), flow, paired, input_precision="ieee")
        alone += flow
    _add_pairs(pairs, paired, alone, inputs, channels)


@Kernel
def retreat(
    x: tl.tensor, matrix: tl.tensor, table: tl.tensor, grad: tl.tensor, totals: tl.tensor,
    x_grad: tl.tensor, floor: tl.float32, share: tl.float32,
    pixels: tl.int32, height: tl.int32, width: tl.int32, x_octets: tl.int32, octets: tl.int32,
    PATCHES: tl.constexpr, INPUTS: tl.constexpr, TILE: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    """The gradient of x, which is not for patches."""
    inputs, channels, columns = x_octets * 8, octets * 8, tl.arange(0, TILE)[None, :]
    weights = _tile(matrix, tl.arange(0, INPUTS)[:, None], inputs, channels, TILE)
    scale, shift = row(table, 0, columns, channels), row(table, 1, columns, channels)
    level, slope = batch_terms(table, totals, share, columns, channels)
    for start in range(tl.program_id(0) * ROWS, pixels, tl.num_programs(0) * ROWS):
        rows = start + tl.arange(0, ROWS)[:, None]
        given = _tile(x, rows, pixels, inputs, INPUTS)
        flow = _tile(grad, rows, pixels, channels, TILE)
        values = tl.dot(given, weights, input_precision="ieee")
        flow = tl.where(values * scale + shift > floor, flow, 0)
        flow = (scale * (flow - level - slope * values)).to(weights.dtype)
        at, inside = _places(rows, pixels, inputs, INPUTS)
        tl.store(x_grad + at, tl.dot(flow, tl.trans(weights), input_precision="ieee"), inside)
