"""Sequence parameter sets, as far as their cropping: H.264's 7.3.2.1.1 and HEVC's 7.3.2.2.1."""

import re
from typing import NamedTuple, Self

from spotting.video.picture import Size

HIGH_PROFILES = (44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244)
MACROBLOCK = 16
PROFILE_BITS, LEVEL_BITS = 88, 8  # in HEVC


class Sps(NamedTuple):
    is_grey: bool
    coded: Size  # in whole blocks
    crop: tuple[int, ...]  # pixels of a 4:2:0 picture to leave out: left, right, top, bottom
    uncropped: bytes  # the same unit, saying that all of the picture is to be shown

    @classmethod
    def read(cls, unit: bytes, *, is_h264: bool) -> Self:
        """A unit that breaks off is a ValueError."""
        bits = _Bits(unit)
        chroma, coded, fields = _h264_front(bits) if is_h264 else _hevc_front(bits)
        before = bits.text[: bits.at]
        scales = (2, 2, 2 * fields, 2 * fields)
        crop = tuple(scale * bits.number() for scale in scales) if bits.fixed(1) else (0,) * 4
        return cls(chroma == 0, coded, crop, _packed(before + "0" + bits.text[bits.at :]))


class _Bits:
    def __init__(self, unit: bytes) -> None:
        self.text = "".join(f"{byte:08b}" for byte in unit.replace(b"\0\0\3", b"\0\0"))
        self.at = 0

    def fixed(self, count: int) -> int:
        self.at += count
        return int(self.text[self.at - count : self.at], 2)

    def number(self) -> int:
        """Exp-Golomb: as many zeros as the number has digits after its first."""
        zeros = self.text.index("1", self.at) - self.at
        return self.fixed(2 * zeros + 1) - 1

    def skip_numbers(self, count: int) -> None:
        for _ in range(count):
            self.number()


def _hevc_front(bits: _Bits) -> tuple[int, Size, int]:
    """All that comes before the cropping: the chroma format, the size, and fields in a picture."""
    _, layer, _, _, sub_layers, _ = map(bits.fixed, (7, 6, 3, 4, 3, 1))
    if layer:
        raise ValueError("It is for a second view or for transparency, which is not decoded")
    bits.fixed(PROFILE_BITS + LEVEL_BITS)
    stated = [(bits.fixed(1), bits.fixed(1)) for _ in range(8 * bool(sub_layers))][:sub_layers]
    bits.at += sum(profile * PROFILE_BITS + level * LEVEL_BITS for profile, level in stated)
    bits.number()  # its name
    chroma, width, height = _chroma_format(bits), bits.number(), bits.number()
    return chroma, Size(height, width), 1


def _h264_front(bits: _Bits) -> tuple[int, Size, int]:
    _, profile, _, _ = (bits.fixed(8) for _ in range(4))
    bits.number()  # its name
    chroma = _read_format(bits) if profile in HIGH_PROFILES else 1
    _skip_ordering(bits)
    columns, rows = bits.number() + 1, bits.number() + 1
    fields = 1 if bits.fixed(1) else 2
    bits.fixed(fields)  # how fields adapt, if there are two, and how motion is inferred
    return chroma, Size(rows * fields * MACROBLOCK, columns * MACROBLOCK), fields


def _chroma_format(bits: _Bits) -> int:
    if (chroma := bits.number()) == 3:
        bits.fixed(1)  # whether its planes are coded apart
    return chroma


def _read_format(bits: _Bits) -> int:
    """The chroma format. Bit depths and scaling matrices are passed over."""
    chroma = _chroma_format(bits)
    bits.skip_numbers(2)
    bits.fixed(1)
    for matrix in range((12 if chroma == 3 else 8) * bits.fixed(1)):
        scale = 8
        for _ in range((16 if matrix < 6 else 64) * bits.fixed(1)):
            code = bits.number()
            if not (scale := (scale + ((code + 1) // 2 if code % 2 else -code // 2)) % 256):
                break
    return chroma


def _skip_ordering(bits: _Bits) -> None:
    """How pictures are numbered and ordered, and how many may be referred to."""
    bits.number()
    if (kind := bits.number()) == 0:
        bits.number()
    elif kind == 1:
        bits.fixed(1)
        bits.skip_numbers(2)
        bits.skip_numbers(bits.number())
    bits.number()
    bits.fixed(1)


def _packed(text: str) -> bytes:
    text = text.rstrip("0")
    data = (int(text, 2) << -len(text) % 8).to_bytes(-(-len(text) // 8))
    return re.sub(rb"\0\0(?=[\0-\3])", b"\0\0\3", data)
