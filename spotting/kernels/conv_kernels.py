"""3 x 3 convolutions over few channels, as one small matrix product for each tap.

Filters are dense, [3, 3, inputs, outputs]. When `grouped`, a tile of outputs reads the same tile
of inputs alone.
"""

import triton
import triton.language as tl

from spotting.kernels.jit import kernel


@triton.jit
def _locate(pixels: tl.tensor, height: tl.int32, width: tl.int32) -> tl.tuple:
    lines = pixels.to(tl.uint32) // width.to(tl.uint32)
    frames = (lines // height.to(tl.uint32)).to(tl.int32)
    return frames, lines.to(tl.int32) - frames * height, pixels - lines.to(tl.int32) * width


@triton.jit
def _three_taps(
    middle: tl.tensor, inside: tl.tensor, place: tl.tensor, width: tl.int32, channels: tl.int32
) -> tl.tuple:
    left = tl.load(middle - channels, inside & (place > 0), 0)
    right = tl.load(middle + channels, inside & (place + 1 < width), 0)
    return left, tl.load(middle, inside, 0), right


@kernel
def convolve(
    x: tl.tensor, filters: tl.tensor, out: tl.tensor,
    frames: tl.int32, height: tl.int32, width: tl.int32, octets: tl.int32,
    out_height: tl.int32, out_width: tl.int32, out_octets: tl.int32,
    stride: tl.int32, grouped: tl.int32,
    TILE: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    channels, out_channels = octets * 8, out_octets * 8
    tiles = tl.cdiv(out_channels, TILE)
    tile, block = tl.program_id(0) % tiles, tl.program_id(0) // tiles
    outputs = tile * TILE + tl.arange(0, TILE)[None, :]
    pixels = block * ROWS + tl.arange(0, ROWS)[:, None]
    frame, line, place = _locate(pixels, out_height, out_width)
    line, place = line * stride, place * stride
    centres = x + ((frame * height + line) * width + place).to(tl.int64) * channels

    total = tl.zeros((ROWS, TILE), tl.float32)
    for step in range(tl.where(grouped > 0, 1, tl.cdiv(channels, TILE))):
        inputs = (grouped * tile + step) * TILE + tl.arange(0, TILE)
        weights = filters + inputs[:, None] * out_channels + outputs
        weighted = (inputs[:, None] < channels) & (outputs < out_channels)
        for row in tl.static_range(3):
            inside = (frame < frames) & (line + row >= 1) & (line + row <= height)
            middle = centres + (row - 1) * width * channels + inputs[None, :]
            taps = _three_taps(
                middle, inside & (inputs[None, :] < channels), place, width, channels
            )
            for tap in tl.static_range(3):
                weight = tl.load(weights + (3 * row + tap) * channels * out_channels, weighted, 0)
                total = tl.dot(taps[tap], weight, total, input_precision="ieee")
    at = pixels.to(tl.int64) * out_channels + outputs
    tl.store(out + at, total, (frame < frames) & (outputs < out_channels))


@kernel
def spread(
    grad: tl.tensor, filters: tl.tensor, x_grad: tl.tensor,
    frames: tl.int32, height: tl.int32, width: tl.int32, octets: tl.int32,
    TILE: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    """The input's gradient for groups with a stride of 2, from filters that are turned round.

    Each square of four input pixels is reached by a square of four output pixels.
    """
    channels, lines, places = octets * 8, tl.cdiv(height, 2), tl.cdiv(width, 2)
    tiles = tl.cdiv(channels, TILE)
    own = tl.program_id(0) % tiles * TILE + tl.arange(0, TILE)
    pixels = tl.program_id(0) // tiles * ROWS + tl.arange(0, ROWS)[:, None]
    frame, line, place = _locate(pixels, lines, places)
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
            total = tl.zeros((ROWS, TILE), tl.float32)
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


@kernel
def correlate(
    x: tl.tensor, grad: tl.tensor, filters_grad: tl.tensor,
    frames: tl.int32, height: tl.int32, width: tl.int32, octets: tl.int32,
    out_height: tl.int32, out_width: tl.int32, out_octets: tl.int32,
    stride: tl.int32, grouped: tl.int32,
    TILE: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    """A program sums one row of a tile of the filters' gradient over its share of the pixels."""
    channels, out_channels = octets * 8, out_octets * 8
    row, tile = tl.program_id(0) % 3, tl.program_id(1)
    outputs = tile * TILE + tl.arange(0, TILE)[None, :]
    inputs = (grouped * tile + tl.program_id(0) // 3) * TILE + tl.arange(0, TILE)

    left = tl.zeros((TILE, TILE), tl.float32)
    centre, right = left, left
    count = frames * out_height * out_width
    for start in range(tl.program_id(2) * ROWS, count, tl.num_programs(2) * ROWS):
        pixels = start + tl.arange(0, ROWS)[:, None]
        frame, line, place = _locate(pixels, out_height, out_width)
        line, place = line * stride + row - 1, place * stride
        inside = (pixels < count) & (line >= 0) & (line < height) & (inputs[None, :] < channels)
        at = ((frame * height + line) * width + place).to(tl.int64) * channels + inputs[None, :]
        taps = _three_taps(x + at, inside, place, width, channels)
        at = pixels.to(tl.int64) * out_channels + outputs
        flow = tl.load(grad + at, (pixels < count) & (outputs < out_channels), 0)
        left = tl.dot(tl.trans(taps[0]), flow, left, input_precision="ieee")
        centre = tl.dot(tl.trans(taps[1]), flow, centre, input_precision="ieee")
        right = tl.dot(tl.trans(taps[2]), flow, right, input_precision="ieee")
    totals, weighted = (
        (left, centre, right),
        (inputs[:, None] < channels) & (outputs < out_channels),
    )
    for tap in tl.static_range(3):
        place_in_filters = ((3 * row + tap) * channels + inputs[:, None]) * out_channels + outputs
        tl.atomic_add(filters_grad + place_in_filters, totals[tap], weighted, sem="relaxed")
