import numpy as np
import pytest
import torch
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional as vision

from spotting.augment import kernel, reference
from spotting.augment.layers import InputFormat, Layer, Normalize
from spotting.augment.looks import Look, views
from spotting.augment.render import render
from spotting.video import Size
from tests import recipes

AS_IS = Normalize((0, 0, 0), (1, 1, 1))
IMAGENET = Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
BILINEAR = InterpolationMode.BILINEAR
SIZE = Size(20, 30)
WARPS = [f"augment.{key}=0.2" for key in ("upend", "quarter_turn", "rotation.p", "zoom.p", "pan.p")]


def noise(count=3, size=SIZE, seed=0):
    return torch.from_numpy(
        np.random.default_rng(seed).integers(0, 256, (count, *size, 3), np.uint8)
    )


def rendered(*layers, canvas=SIZE, length=3, normalize=AS_IS):
    return render([layers], canvas, InputFormat(length, normalize, torch.float32))[0]


@pytest.mark.parametrize(
    ("look", "expected"),
    [
        (Look(), lambda x: x),
        (Look(flip=True), vision.horizontal_flip),
        (Look(hue=0.17), lambda x: vision.adjust_hue(x, 0.17)),
        (Look(hue=-0.2), lambda x: vision.adjust_hue(x, -0.2)),
        (Look(saturation=1.2), lambda x: vision.adjust_saturation(x, 1.2)),
        (Look(brightness=1.2), lambda x: vision.adjust_brightness(x, 1.2)),
        (Look(contrast=0.7), lambda x: vision.adjust_contrast(x, 0.7)),
        (Look(blur=1.3), lambda x: vision.gaussian_blur(x, [5, 5], [1.3, 1.3])),
        (Look(upend=True), vision.vertical_flip),
        (Look(pan=(0.1, -2 / 30)), lambda x: x.roll((-2, 2), (2, 3))),
        (Look(angle=6), lambda x: vision.rotate(x, 6, BILINEAR)),
        (Look(zoom=1.3), lambda x: vision.affine(x, 0, [0, 0], 1.3, [0, 0], BILINEAR)),
        (
            Look(angle=180, blur=1.3),
            lambda x: vision.gaussian_blur(x, [5, 5], [1.3, 1.3]).flip(2, 3),
        ),
    ],
)
def test_each_transform_is_torchvisions(look, expected):
    frames = noise()
    ours = rendered(Layer(frames, 0, look)).permute(0, 3, 1, 2)
    theirs = expected(frames.permute(0, 3, 1, 2) / 255)
    torch.testing.assert_close(ours[..., 2:-2, 2:-2], theirs[..., 2:-2, 2:-2], atol=2e-4, rtol=0)


def test_crop_normalisation_and_mixup():
    a, b = noise(), noise(seed=1)
    layers = Layer(a, 0, Look(2, 5), 0.25), Layer(b, 0, Look(0, 1, flip=True), 0.75)
    mixed = (0.25 * a[:, 2:12, 5:15] + 0.75 * b[:, :10, 1:11].flip(2)) / 255
    expected = (mixed - torch.tensor(IMAGENET.mean)) / torch.tensor(IMAGENET.std)
    torch.testing.assert_close(rendered(*layers, canvas=Size(10, 10), normalize=IMAGENET), expected)


def test_a_quarter_turn_pivots_on_the_middle_of_the_crop():
    frames = noise()
    turned = rendered(Layer(frames, 0, Look(2, 5, angle=90)), canvas=Size(10, 10))
    torch.testing.assert_close(turned, frames[:, 2:12, 5:15].rot90(1, (1, 2)) / 255)


def test_warps_are_drawn_only_on_request():
    random, asked = np.random.default_rng(0), recipes.default(*WARPS).augment
    assert recipes.default().augment.draw(random, SIZE, SIZE).warp(SIZE) is None
    looks = [asked.draw(random, SIZE, SIZE) for _ in range(400)]
    assert {round(look.angle / 90) for look in looks} == {0, 1, 2, 3}
    for name, plain in (("upend", False), ("zoom", 1), ("angle", 0), ("pan", (0, 0))):
        assert 0.1 < np.mean([getattr(look, name) != plain for look in looks]) < 0.5


def test_padding_in_time_and_space_is_zero():
    frames = noise(2)
    expected = torch.zeros(4, 24, 33, 3)
    expected[1:3, 2:22, 1:31] = frames / 255
    assert torch.equal(
        rendered(Layer(frames, 1, Look(-2, -1)), canvas=Size(24, 33), length=4), expected
    )


def test_looks_are_drawn_with_the_recipes_odds():
    augment, random = recipes.default().augment, np.random.default_rng(0)
    looks = [augment.draw(random, SIZE, Size(20, 20)) for _ in range(4000)]
    assert {look.left for look in looks} == set(range(11)) and {look.top for look in looks} == {0}
    assert np.mean([look.flip for look in looks]) == pytest.approx(0.5, abs=0.03)
    for name in ("blur", "hue", "saturation", "brightness", "contrast"):
        values = np.array([getattr(look, name) for look in looks])
        drawn, jitter = values[values != getattr(Look(), name)], getattr(augment, name)
        assert len(drawn) / 4000 == pytest.approx(0.25, abs=0.03)
        assert (drawn.min(), drawn.max()) == pytest.approx((jitter.low, jitter.high), abs=0.02)


def test_the_crop_can_be_centred():
    augment = recipes.default("augment.random_crop=false").augment
    assert augment.draw(np.random.default_rng(0), SIZE, Size(10, 10))[:2] == (5, 10)


def test_views():
    looks = views(SIZE, Size(20, 20), flip=True, multi_crop=True)
    assert {(look.left, look.flip) for look in looks} == {
        (x, f) for x in (0, 5, 10) for f in (0, 1)
    }
    assert views(SIZE, SIZE, flip=False, multi_crop=True) == [Look()]


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(torch.float32, 2e-4), (torch.float16, 3e-3), (torch.bfloat16, 2e-2)]
)
def test_the_kernel_agrees_with_the_reference(dtype, tolerance):
    odds = [
        f"augment.{name}.p=0.5" for name in ("blur", "hue", "saturation", "brightness", "contrast")
    ]
    augment, random, canvas = (
        recipes.default(*odds, *WARPS).augment,
        np.random.default_rng(0),
        Size(41, 53),
    )

    def layer():
        size, count = Size(*random.integers(30, 70, 2).tolist()), int(random.integers(1, 5))
        look = augment.draw(random, size, canvas)
        frames = noise(count, size, random.integers(99)).cuda()
        return Layer(frames, int(random.integers(0, 6 - count)), look, random.random())

    samples = [[layer() for _ in range(1 + number % 2)] for number in range(40)]
    fast, plain = torch.full((2, 40, 5, *canvas, 3), torch.nan, dtype=dtype, device="cuda")
    kernel.render_into(fast, samples, IMAGENET)
    reference.render_into(plain, samples, IMAGENET)
    torch.testing.assert_close(fast, plain, atol=tolerance, rtol=tolerance)
