"""Cropping is taken out of H.264 and HEVC without changing a pixel."""

import av
import numpy as np
import pytest

from spotting import open_video
from spotting.video.excerpt import cut_excerpt
from spotting.video.sps import Sps
from tests import numbered


def luma(path):
    with av.open(str(path)) as container:
        return np.stack([frame.to_ndarray(format="gray") for frame in container.decode(video=0)])


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
@pytest.mark.parametrize(
    ("encoder", "options", "coded"),
    [
        ("x264", "bframes=0", (112, 208)),
        ("x264", "cabac=0:bframes=0:8x8dct=0:weightp=0", (112, 208)),
        ("x264", "repeat-headers=1:keyint=4:cqm=jvt", (112, 208)),
        ("x264", "fake-interlaced=1", (128, 208)),
        ("x264", "crop-rect=64,6,2,4", (112, 208)),
        ("x264", "crop-rect=70,0,0,0", (112, 208)),
        ("x265", "bframes=0", (104, 200)),
        ("x265", "min-cu-size=16:repeat-headers=1:keyint=4", (112, 208)),
        ("x265", "min-cu-size=32:temporal-layers=3", (128, 224)),
    ],
)
def test_an_excerpt_shows_all_that_is_coded(tmp_path, suffix, encoder, options, coded):
    noise = list(np.random.default_rng(0).integers(256, size=(12, 100, 196, 3), dtype=np.uint8))
    how = {"codec": f"lib{encoder}", "options": {f"{encoder}-params": options}}
    path = numbered.encode(tmp_path / f"a{suffix}", noise, **how)
    frames = np.array([2, 5, 11])
    excerpt = cut_excerpt(open_video(path), frames, tmp_path)
    whole = luma(excerpt.path)
    assert whole.shape[1:] == excerpt.size == coded
    assert np.array_equal(whole[excerpt.wanted][:, *excerpt.shown], luma(path)[frames])


def unit(*fields):
    """Of High profile. Text is bits as they are, and a number is in Exp-Golomb code."""
    codes = (
        f if isinstance(f, str) else f"{f + 1:b}".zfill(2 * (f + 1).bit_length() - 1)
        for f in fields
    )
    bits = "".join(codes) + "1"
    bits += "0" * (-len(bits) % 8)
    return b"\x67\x64\0\x1e" + int(bits, 2).to_bytes(len(bits) // 8)


def test_scaling_matrices_and_cycles_of_order_are_passed_over():
    whole, ended_early = ("1", *[1, 2] * 8), ("1", 3, 20)
    matrices = "1", *whole, *ended_early, "0000", "1", *[0] * 64, "0"
    front = 0, 1, 0, 0, "0", *matrices, 0, 1, "0", 3, 4, 2, 5, 6, 4, "0", 119, 67, "11"
    sps = Sps.read(unit(*front, "1", 1, 2, 3, 4, "0"), is_h264=True)
    assert sps == (False, (1088, 1920), (2, 4, 6, 8), unit(*front, "0", "0"))


def test_a_unit_that_breaks_off_is_refused():
    with pytest.raises(ValueError):
        Sps.read(unit(0, 1, 0), is_h264=True)
