"""3 x 3 convolutions over few channels, as one small matrix product for each tap.

Filters are dense, [3, 3, inputs, outputs]. When `grouped`, a tile of outputs reads the same tile
of inputs alone. A program walks down a block of columns, so that it reads each line once for the
three that need it.
"""

import triton
import triton.language as tl

from spotting.kernels.jit import Kernel

TILE = tl.constexpr(16)  # channels; a group's width must divide it


@triton.jit
def locate(pixels: tl.tensor, height: tl.int32, width: tl.int32) -> tl.tuple:
    lines = pixels.to(tl.uint32) // width.to(tl.uint32)
    frames = (lines // height.to(tl.uint32)).to(tl.int32)
    return frames, lines.to(tl.int32) - frames * height, pixels - lines.to(tl.int32) * width


@triton.jit
def _tiles(channels: tl.int32, out_channels: tl.int32, grouped: tl.int32) -> tl.tuple:
    """This program's first input and output channels, and its block of columns."""
    across, down = tl.cdiv(out_channels, TILE), tl.where(grouped > 0, 1, tl.cdiv(channels, TILE))
    tile, rest = tl.program_id(0) % across, tl.program_id(0) // across
    return (grouped * tile + rest % down) * TILE, tile * TILE, rest // down


@triton.jit
def _columns(block: tl.int32, frames: tl.int32, width: tl.int32, ROWS: tl.constexpr) -> tl.tuple:
    """The frame and the place of each column in a block, and which exist."""
    columns = block * ROWS + tl.arange(0, ROWS)[:, None]
    frame = columns // width
    return frame.to(tl.int64), columns - frame * width, frame < frames


@triton.jit
def _three_taps(
    middle: tl.tensor, inside: tl.tensor, place: tl.tensor, width: tl.int32, channels: tl.int32
) -> tl.tuple:
    left = tl.load(middle - channels, inside & (place > 0), 0)
    right = tl.load(middle + channels, inside & (place + 1 < width), 0)
    return left, tl.load(middle, inside, 0), right


@triton.jit
def _three_weights(first: tl.tensor, real: tl.tensor, apart: tl.int32) -> tl.tuple:
    left, middle = tl.load(first, real, 0), tl.load(first + apart, real, 0)
    return left, middle, tl.load(first + 2 * apart, real, 0)


@triton.jit
def _weigh(taps: tl.tuple, weights: tl.tuple, total: tl.tensor) -> tl.tensor:
    for tap in tl.static_range(3):
        total = tl.dot(taps[tap], weights[tap], total, input_precision="ieee")
    return total


@triton.jit
def _pair(taps: tl.tuple, flow: tl.tensor, totals: tl.tuple) -> tl.tuple:
    return (
        tl.dot(tl.trans(taps[0]), flow, totals[0], input_precision="ieee"),
        tl.dot(tl.trans(taps[1]), flow, totals[1], input_precision="ieee"),
        tl.dot(tl.trans(taps[2]), flow, totals[2], input_precision="ieee"),
    )


@Kernel
def convolve(
    x: tl.tensor, filters: tl.tensor, out: tl.tensor,
    frames: tl.int32, height: tl.int32, width: tl.int32, octets: tl.int32, out_octets: tl.int32,
    grouped: tl.int32, STRIDE: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    """Without groups, each tile of inputs writes an `out` of its own. The result is their sum."""
    channels, out_channels = octets * 8, out_octets * 8
    lines, places = tl.cdiv(height, STRIDE), tl.cdiv(width, STRIDE)
    first_input, first_output, block = _tiles(channels, out_channels, grouped)
    inputs, outputs = first_input + tl.arange(0, TILE), first_output + tl.arange(0, TILE)[None, :]
    frame, place, real = _columns(block, frames, places, ROWS)
    part = tl.where(grouped > 0, 0, first_input // TILE)
    out += ((part * frames + frame) * lines * places + place) * out_channels + outputs
    place *= STRIDE
    x += (frame * height * width + place) * channels + inputs[None, :]
    readable, writable = real & (inputs[None, :] < channels), real & (outputs < out_channels)

    filters += inputs[:, None] * out_channels + outputs
    weighted = (inputs[:, None] < channels) & (outputs < out_channels)
    apart = channels * out_channels
    above = _three_weights(filters, weighted, apart)
    level = _three_weights(filters + 3 * apart, weighted, apart)
    below = _three_weights(filters + 6 * apart, weighted, apart)

    nothing = tl.zeros((ROWS, TILE), tl.float32)
    taps = _three_taps(x, readable, place, width, channels)
    total, following = _weigh(taps, level, nothing), nothing
    if STRIDE == 1:
        following = _weigh(taps, above, nothing)
    for line in range(lines):
        lower = x + (STRIDE * line + 1) * width * channels
        taps = _three_taps(lower, readable & (STRIDE * line + 1 < height), place, width, channels)
        tl.store(out + line * places * out_channels, _weigh(taps, below, total), writable)
        if STRIDE == 1:
            total, following = _weigh(taps, level, following), _weigh(taps, above, nothing)
        else:
            total, lower = _weigh(taps, above, nothing), lower + width * channels
            taps = _three_taps(lower, readable & (line + 1 < lines), place, width, channels)
            total = _weigh(taps, level, total)


@Kernel
def spread(
    grad: tl.tensor, filters: tl.tensor, x_grad: tl.tensor,
    frames: tl.int32, height: tl.int32, width: tl.int32, octets: tl.int32,
    WIDE: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    """The input's gradient for groups with a stride of 2, from filters that are turned round.

    Each square of four input pixels is reached by a square of four output pixels.
    """
    channels, lines, places = octets * 8, tl.cdiv(height, 2), tl.cdiv(width, 2)
    tiles = tl.cdiv(channels, WIDE)
    own = tl.program_id(0) % tiles * WIDE + tl.arange(0, WIDE)
    pixels = tl.program_id(0) // tiles * ROWS + tl.arange(0, ROWS)[:, None]
    frame, line, place = locate(pixels, lines, places)
    inside = (frame < frames) & (own[None, :] < channels)
    near = grad + pixels.to(tl.int64) * channels + own[None, :]
    below, beside = inside & (line + 1 < lines), inside & (place + 1 < places)
    flows = (
        (tl.load(near, inside, 0), tl.load(near + channels, beside, 0)),
        (
            tl.load(near + places * channels, below, 0),
            tl.load(near + (places + 1) * channels, below & beside, 0),
        ),
    )
    weights = filters + own[:, None] * channels + own[None, :]
    weighted = (own[:, None] < channels) & (own[None, :] < channels)
    corners = ((frame * height + 2 * line) * width + 2 * place).to(tl.int64) * channels
    for down in tl.static_range(2):
        for across in tl.static_range(2):
            total = tl.zeros((ROWS, WIDE), tl.float32)
            for row in tl.static_range(1 + down):
                for column in tl.static_range(1 + across):
                    tap = 3 * (1 - down + 2 * row) + 1 - across + 2 * column
                    weight = tl.load(weights + tap * channels * channels, weighted, 0)
                    total = tl.dot(flows[row][column], weight, total, input_precision="ieee")
            at = corners + (down * width + across) * channels + own[None, :]
            tl.store(
                x_grad + at,
                total,
                inside & (2 * line + down < height) & (2 * place + across < width),
            )


@Kernel
def correlate(
    x: tl.tensor, grad: tl.tensor, filters_grad: tl.tensor,
    frames: tl.int32, height: tl.int32, width: tl.int32, octets: tl.int32, out_octets: tl.int32,
    grouped: tl.int32, STRIDE: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    """The gradient of the filters."""
    channels, out_channels = octets * 8, out_octets * 8
    lines, places = tl.cdiv(height, STRIDE), tl.cdiv(width, STRIDE)
    first_input, first_output, block = _tiles(channels, out_channels, grouped)
    inputs, outputs = first_input + tl.arange(0, TILE), first_output + tl.arange(0, TILE)[None, :]
    frame, place, real = _columns(block, frames, places, ROWS)
    grad += (frame * lines * places + place) * out_channels + outputs
    place *= STRIDE
    x += (frame * height * width + place) * channels + inputs[None, :]
    readable, flowing = real & (inputs[None, :] < channels), real & (outputs < out_channels)

    nothing = tl.zeros((TILE, TILE), tl.float32)
    above = nothing, nothing, nothing
    level, below = above, above
    flow = tl.load(grad, flowing, 0)
    earlier = tl.zeros_like(flow)
    for line in range(lines):
        later = tl.load(grad + (line + 1) * places * out_channels, flowing & (line + 1 < lines), 0)
        own = x + STRIDE * line * width * channels
        taps = _three_taps(own, readable, place, width, channels)
        level = _pair(taps, flow, level)
        if STRIDE == 2:
            inside, earlier = readable & (2 * line + 1 < height), flow
            taps = _three_taps(own + width * channels, inside, place, width, channels)
        above, below = _pair(taps, later, above), _pair(taps, earlier, below)
        earlier, flow = flow, later

    filters_grad += inputs[:, None] * out_channels + outputs
    weighted = (inputs[:, None] < channels) & (outputs < out_channels)
    totals = above, level, below
    for tap in tl.static_range(9):
        at = filters_grad + tap * channels * out_channels
        tl.atomic_add(at, totals[tap // 3][tap % 3], weighted, sem="relaxed")
