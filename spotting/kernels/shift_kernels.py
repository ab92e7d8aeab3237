"""The passes of gate-shift. Rows are the pixels of all frames; `pixels` of them make a frame.

`maps` has a column for each half and each of the frames before, now and after, and two spare.
`gates` has a row for each half. The first half takes from the next frame, and the second from
the one before.
"""

import triton
import triton.language as tl

from spotting.kernels.jit import Kernel


@triton.jit
def _rows(
    block: tl.int32, count: tl.int32, pixels: tl.int32, steps: tl.int32, ROWS: tl.constexpr
) -> tl.tuple:
    """A block of rows, which of them exist, and which have a frame before and after them."""
    rows = block * ROWS + tl.arange(0, ROWS)[:, None]
    within = (rows.to(tl.uint32) % (pixels * steps).to(tl.uint32)).to(tl.int32)
    real = rows < count
    return (
        rows.to(tl.int64),
        real,
        real & (within >= pixels),
        real & (within < (steps - 1) * pixels),
    )


@triton.jit
def _float(pointers: tl.tensor, mask: tl.tensor) -> tl.tensor:
    return tl.load(pointers, mask, 0).to(tl.float32)


@triton.jit
def _subsampled(rows: tl.tensor, pixels: tl.int32, width: tl.int32, halve: tl.int32) -> tl.tuple:
    """Where rows land when every other line and column is dropped, and which are kept."""
    frame = (rows.to(tl.uint32) // pixels.to(tl.uint32)).to(tl.int32)
    within = rows.to(tl.int32) - frame * pixels
    line = (within.to(tl.uint32) // width.to(tl.uint32)).to(tl.int32)
    place = within - line * width
    lines, places = (pixels // width + halve) >> halve, (width + halve) >> halve
    landing = (frame * lines + (line >> halve)) * places + (place >> halve)
    return landing.to(tl.int64), (line | place) & halve == 0


@triton.jit
def _gain(
    grad: tl.tensor, rows: tl.tensor, columns: tl.tensor, earlier: tl.tensor, later: tl.tensor,
    pixels: tl.int32, channels: tl.int32, half: tl.int32,
) -> tl.tensor:  # fmt: skip
    """The gradient at the place to which each value moves."""
    moving = columns < tl.cdiv(2 * half, 8) * 8
    before = _float(grad + (rows - pixels) * channels + columns, earlier & moving)
    after = _float(grad + (rows + pixels) * channels + columns, later & moving)
    return tl.where(columns < half, before, after)


@Kernel
def open_gates(
    maps: tl.tensor, bias: tl.tensor, gates: tl.tensor,
    count: tl.int32, pixels: tl.int32, steps: tl.int32, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    rows, real, earlier, later = _rows(tl.program_id(0), count, pixels, steps, ROWS)
    columns = tl.arange(0, 8)[None, :]
    at = maps + rows * 8 + columns
    before, now, after = (
        _float(at - pixels * 8, earlier),
        _float(at, real),
        _float(at + pixels * 8, later),
    )
    terms = tl.where(columns % 3 == 0, before, tl.where(columns % 3 == 1, now, after))
    for half in tl.static_range(2):
        total = tl.sum(tl.where(columns // 3 == half, terms, 0), 1, keep_dims=True)
        tanh = 2 * tl.sigmoid(2 * (total + tl.load(bias + half))) - 1
        tl.store(gates + half * count + rows, tanh, real)


@Kernel
def move(
    x: tl.tensor, gates: tl.tensor, out: tl.tensor, shortcut: tl.tensor,
    count: tl.int32, pixels: tl.int32, steps: tl.int32, width: tl.int32,
    octets: tl.int32, half: tl.int32, ROWS: tl.constexpr, TILE: tl.constexpr,
) -> None:  # fmt: skip
    """Also writes every other pixel of x to `shortcut`, if there is one."""
    channels = octets * 8
    tiles = tl.cdiv(channels, TILE)
    first = tl.program_id(0) % tiles * TILE
    rows, real, earlier, later = _rows(tl.program_id(0) // tiles, count, pixels, steps, ROWS)
    columns = first + tl.arange(0, TILE)[None, :]
    at, inside = rows * channels + columns, real & (columns < channels)
    values = _float(x + at, inside)
    if shortcut is not None:
        landing, kept = _subsampled(rows, pixels, width, 1)
        tl.store(shortcut + landing * channels + columns, values, inside & kept)
    if first < 2 * half:
        moving = columns < tl.cdiv(2 * half, 8) * 8
        ahead = _float(x + at + pixels * channels, later & moving) * _float(
            gates + rows + pixels, later
        )
        ahead -= values * _float(gates + rows, real)
        behind = _float(x + at - pixels * channels, earlier & moving)
        behind *= _float(gates + count + rows - pixels, earlier)
        behind -= values * _float(gates + count + rows, real)
        values += tl.where(columns < half, ahead, tl.where(columns < 2 * half, behind, 0))
    tl.store(out + at, values, inside)


@Kernel
def blame_gates(
    head: tl.tensor, grad: tl.tensor, gates: tl.tensor, blame: tl.tensor,
    count: tl.int32, pixels: tl.int32, steps: tl.int32,
    octets: tl.int32, half: tl.int32, ROWS: tl.constexpr, TILE: tl.constexpr,
) -> None:  # fmt: skip
    """The gradient of the gates before their tanh. `head` is the channels of x that move."""
    channels, head_channels = octets * 8, tl.cdiv(2 * half, 8) * 8
    rows, real, earlier, later = _rows(tl.program_id(0), count, pixels, steps, ROWS)
    ahead, behind = tl.zeros((ROWS, TILE), tl.float32), tl.zeros((ROWS, TILE), tl.float32)
    for tile in range(tl.cdiv(head_channels, TILE)):
        columns = tile * TILE + tl.arange(0, TILE)[None, :]
        inside = real & (columns < head_channels)
        gain = _gain(grad, rows, columns, earlier, later, pixels, channels, half)
        gain -= _float(grad + rows * channels + columns, inside)
        gain *= _float(head + rows * head_channels + columns, inside)
        ahead += tl.where(columns < half, gain, 0)
        behind += tl.where((columns >= half) & (columns < 2 * half), gain, 0)
    for side in tl.static_range(2):
        gate = _float(gates + side * count + rows, real)
        total = tl.sum(ahead if side == 0 else behind, 1, keep_dims=True)
        tl.store(blame + side * count + rows, total * (1 - gate * gate), real)


@Kernel
def blame_maps(
    blame: tl.tensor, maps_grad: tl.tensor,
    count: tl.int32, pixels: tl.int32, steps: tl.int32, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    rows, real, earlier, later = _rows(tl.program_id(0), count, pixels, steps, ROWS)
    columns = tl.arange(0, 8)[None, :]
    result = tl.zeros((ROWS, 8), tl.float32)
    for half in tl.static_range(2):
        at = blame + half * count + rows
        result = tl.where(columns == 3 * half, _float(at + pixels, later), result)
        result = tl.where(columns == 3 * half + 1, _float(at, real), result)
        result = tl.where(columns == 3 * half + 2, _float(at - pixels, earlier), result)
    tl.store(maps_grad + rows * 8 + columns, result, real)


@Kernel
def move_back(
    grad: tl.tensor, gates: tl.tensor, head_grad: tl.tensor, shortcut_grad: tl.tensor,
    x_grad: tl.tensor, count: tl.int32, pixels: tl.int32, steps: tl.int32, width: tl.int32,
    halve: tl.int32, octets: tl.int32, half: tl.int32, ROWS: tl.constexpr, TILE: tl.constexpr,
) -> None:  # fmt: skip
    """The gradient of x by all three ways: the shift, its gates and the shortcut."""
    channels, head_channels = octets * 8, tl.cdiv(2 * half, 8) * 8
    tiles = tl.cdiv(channels, TILE)
    first = tl.program_id(0) % tiles * TILE
    rows, real, earlier, later = _rows(tl.program_id(0) // tiles, count, pixels, steps, ROWS)
    columns = first + tl.arange(0, TILE)[None, :]
    at, inside = rows * channels + columns, real & (columns < channels)
    flow = _float(grad + at, inside)
    landing, kept = _subsampled(rows, pixels, width, halve)
    total = flow + _float(shortcut_grad + landing * channels + columns, inside & kept)
    if first < 2 * half:
        gate = tl.where(
            columns < half, _float(gates + rows, real), _float(gates + count + rows, real)
        )
        gain = _gain(grad, rows, columns, earlier, later, pixels, channels, half) - flow
        total += tl.where(columns < 2 * half, gate * gain, 0)
        total += _float(
            head_grad + rows * head_channels + columns, real & (columns < head_channels)
        )
    tl.store(x_grad + at, total, inside)
