"""H.264's sequence parameter set, as far as its cropping: section 7.3.2.1.1 of the standard."""

import re
from typing import NamedTuple, Self

from spotting.video.picture import Size

HIGH_PROFILES = (44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244)
MACROBLOCK = 16


class Sps(NamedTuple):
    is_grey: bool
    coded: Size  # in whole macroblocks
    crop: tuple[int, ...]  # pixels of a 4:2:0 picture to leave out: left, right, top, bottom
    uncropped: bytes  # the same unit, saying that all of the picture is to be shown

    @classmethod
    def read(cls, unit: bytes) -> Self:
        """A unit that breaks off is a ValueError."""
        bits = _Bits(unit)
        _, profile, _, _ = (bits.fixed(8) for _ in range(4))
        bits.number()  # its name
        chroma = _read_format(bits) if profile in HIGH_PROFILES else 1
        _skip_ordering(bits)
        columns, rows = bits.number() + 1, bits.number() + 1
        fields = 1 if bits.fixed(1) else 2
        bits.fixed(fields)  # how fields adapt, if there are two, and how motion is inferred
        before = bits.text[: bits.at]
        scales = (2, 2, 2 * fields, 2 * fields)
        crop = tuple(scale * bits.number() for scale in scales) if bits.fixed(1) else (0,) * 4
        coded = Size(rows * fields * MACROBLOCK, columns * MACROBLOCK)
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


def _read_format(bits: _Bits) -> int:
    """The chroma format. Bit depths and scaling matrices are passed over."""
    if (chroma := bits.number()) == 3:
        bits.fixed(1)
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
