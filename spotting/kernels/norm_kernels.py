"""The passes of batch norm, with ReLU, a residual and squeeze-and-excitation folded in.

Each program takes a tile of channels in a piece of `length` pixels. Where there is a gate, a piece
is a frame. `table` has four rows: each channel's scale, shift, mean and inverse deviation. `floor`
is 0 for ReLU, and else -inf.
"""

import triton
import triton.language as tl

from spotting.kernels.jit import Kernel


@triton.jit
def _piece(
    pixels: tl.int32, length: tl.int32, channels: tl.int32, TILE: tl.constexpr, BACK: tl.constexpr
) -> tl.tuple:
    """This program's columns, and its piece's number, first pixel and length.

    Passes that sum go `BACK` from the end, so that they and the next begin where the cache is warm.
    """
    tiles, number = tl.cdiv(channels, TILE), tl.program_id(0)
    if BACK:
        number = tl.num_programs(0) - 1 - number
    columns, piece = number % tiles * TILE + tl.arange(0, TILE)[None, :], number // tiles
    return columns, piece, piece.to(tl.int64) * length, tl.minimum(length, pixels - piece * length)


@triton.jit
def row(table: tl.tensor, number: tl.int32, columns: tl.tensor, channels: tl.int32) -> tl.tensor:
    return tl.load(table + number * channels + columns, columns < channels, 0).to(tl.float32)


@triton.jit
def add_sums(
    sums: tl.tensor, first: tl.tensor, second: tl.tensor, columns: tl.tensor, channels: tl.int32
) -> None:
    real = columns < channels
    tl.atomic_add(sums + columns, tl.sum(first, 0, keep_dims=True), real, sem="relaxed")
    tl.atomic_add(sums + channels + columns, tl.sum(second, 0, keep_dims=True), real, sem="relaxed")


@triton.jit
def batch_terms(
    table: tl.tensor, totals: tl.tensor, share: tl.float32, columns: tl.tensor, channels: tl.int32
) -> tl.tuple:
    """By way of the statistics, a gradient loses `level + slope * x`. `share` is a pixel's weight
    in those.
    """
    slope = row(totals, 1, columns, channels) * share * row(table, 3, columns, channels)
    level = row(totals, 0, columns, channels) * share - slope * row(table, 2, columns, channels)
    return level, slope


@Kernel
def moments(
    x: tl.tensor, copy: tl.tensor, sums: tl.tensor,
    pixels: tl.int32, length: tl.int32, octets: tl.int32, x_octets: tl.int32,
    ROWS: tl.constexpr, TILE: tl.constexpr,
) -> None:  # fmt: skip
    """Sums of x and of its square, both less the first pixel so that nothing cancels later."""
    channels = octets * 8
    columns, _, origin, stop = _piece(pixels, length, channels, TILE, BACK=True)
    pivot = row(x, 0, columns, channels)
    first, second = tl.zeros((ROWS, TILE), tl.float32), tl.zeros((ROWS, TILE), tl.float32)
    for top in range(0, stop, ROWS):
        rows = top + tl.arange(0, ROWS)[:, None]
        inside = (rows < stop) & (columns < channels)
        values = tl.load(x + (origin + rows) * (x_octets * 8) + columns, inside)
        if copy is not None:
            tl.store(copy + (origin + rows) * channels + columns, values, inside)
        values = tl.where(inside, values.to(tl.float32) - pivot, 0)
        first += values
        second += values * values
    add_sums(sums, first, second, columns, channels)


@Kernel
def tabulate(
    table: tl.tensor, pivot: tl.tensor, sums: tl.tensor,
    weight: tl.tensor, bias: tl.tensor, running_mean: tl.tensor, running_var: tl.tensor,
    count: tl.float32, momentum: tl.float32, epsilon: tl.float32,
    channels: tl.int32, live: tl.int32, TILE: tl.constexpr,
) -> None:  # fmt: skip
    """From the batch's sums, or else the running ones. Channels from `live` on come out as 0."""
    columns = tl.program_id(0) * TILE + tl.arange(0, TILE)
    mean, variance = row(running_mean, 0, columns, live), row(running_var, 0, columns, live)
    if sums is not None:
        offset = row(sums, 0, columns, channels) / count
        spread = tl.maximum(row(sums, 1, columns, channels) / count - offset * offset, 0)
        centre = row(pivot, 0, columns, channels) + offset
        unbiased = spread * count / tl.maximum(count - 1, 1)
        tl.store(running_mean + columns, mean + momentum * (centre - mean), columns < live)
        tl.store(running_var + columns, variance + momentum * (unbiased - variance), columns < live)
        mean, variance = centre, spread
    inverse = tl.rsqrt(variance + epsilon)
    scale = row(weight, 0, columns, live) * inverse
    shift = row(bias, 0, columns, live) - mean * scale
    tl.store(table + columns, scale, columns < channels)
    tl.store(table + channels + columns, shift, columns < channels)
    tl.store(table + 2 * channels + columns, mean, columns < channels)
    tl.store(table + 3 * channels + columns, inverse, columns < channels)


@Kernel
def apply(
    x: tl.tensor, table: tl.tensor, residual: tl.tensor, gate: tl.tensor, out: tl.tensor,
    floor: tl.float32, pixels: tl.int32, length: tl.int32, octets: tl.int32, x_octets: tl.int32,
    ROWS: tl.constexpr, TILE: tl.constexpr,
) -> None:  # fmt: skip
    channels = octets * 8
    columns, piece, origin, stop = _piece(pixels, length, channels, TILE, BACK=False)
    scale, shift = row(table, 0, columns, channels), row(table, 1, columns, channels)
    if gate is not None:
        opening = row(gate, piece, columns, channels)
    for top in range(0, stop, ROWS):
        rows = top + tl.arange(0, ROWS)[:, None]
        at, inside = (origin + rows) * channels + columns, (rows < stop) & (columns < channels)
        values = tl.load(x + (origin + rows) * (x_octets * 8) + columns, inside) * scale + shift
        if residual is not None:
            values += tl.load(residual + at, inside)
        values = tl.maximum(values, floor, propagate_nan=tl.PropagateNan.ALL)
        if gate is not None:
            values *= opening
        tl.store(out + at, values, inside)


@Kernel
def project(
    x: tl.tensor, table: tl.tensor, grad: tl.tensor, out: tl.tensor, passed: tl.tensor,
    sums: tl.tensor, floor: tl.float32, by_piece: tl.int32,
    pixels: tl.int32, length: tl.int32, octets: tl.int32, ROWS: tl.constexpr, TILE: tl.constexpr,
) -> None:  # fmt: skip
    """Sums of what passes the ReLU, alone and times the standardised x. `grad` defaults to 1.

    After a residual only `out` tells what passes, and that gradient is kept in `passed`.
    """
    channels = octets * 8
    columns, piece, origin, stop = _piece(pixels, length, channels, TILE, BACK=True)
    scale, shift = row(table, 0, columns, channels), row(table, 1, columns, channels)
    mean = row(table, 2, columns, channels)
    first, second = tl.zeros((ROWS, TILE), tl.float32), tl.zeros((ROWS, TILE), tl.float32)
    for top in range(0, stop, ROWS):
        rows = top + tl.arange(0, ROWS)[:, None]
        at, inside = (origin + rows) * channels + columns, (rows < stop) & (columns < channels)
        values = tl.load(x + at, inside, 0).to(tl.float32)
        flow = 1.0 if grad is None else tl.load(grad + at, inside).to(tl.float32)
        result = values * scale + shift if out is None else tl.load(out + at, inside)
        flow = tl.where(inside & (result > floor), flow, 0)
        if passed is not None:
            tl.store(passed + at, flow, inside)
        first += flow
        second += flow * (values - mean)
    second *= row(table, 3, columns, channels)
    add_sums(sums + by_piece * piece * 2 * channels, first, second, columns, channels)


@Kernel
def retreat(
    x: tl.tensor, table: tl.tensor, grad: tl.tensor, gate: tl.tensor, pooled_grad: tl.tensor,
    totals: tl.tensor, x_grad: tl.tensor,
    floor: tl.float32, share: tl.float32, pixels: tl.int32, length: tl.int32, octets: tl.int32,
    ROWS: tl.constexpr, TILE: tl.constexpr,
) -> None:  # fmt: skip
    """The gradient of x."""
    channels = octets * 8
    columns, piece, origin, stop = _piece(pixels, length, channels, TILE, BACK=False)
    scale, shift = row(table, 0, columns, channels), row(table, 1, columns, channels)
    level, slope = batch_terms(table, totals, share, columns, channels)
    if gate is not None:
        opening = row(gate, piece, columns, channels)
        through_pool = row(pooled_grad, piece, columns, channels)
    for top in range(0, stop, ROWS):
        rows = top + tl.arange(0, ROWS)[:, None]
        at, inside = (origin + rows) * channels + columns, (rows < stop) & (columns < channels)
        values = tl.load(x + at, inside).to(tl.float32)
        flow = tl.load(grad + at, inside).to(tl.float32)
        if gate is not None:
            flow = flow * opening + through_pool
        flow = tl.where(values * scale + shift > floor, flow, 0)
        tl.store(x_grad + at, scale * (flow - level - slope * values), inside)
