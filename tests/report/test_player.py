"""The picture on the screen is the frame that the page names."""

import io
import shutil
import time

import numpy as np
import pytest
from matplotlib.image import imread

from spotting.video import open_video
from tests import numbered
from tests.report.folders import prediction, report, write

LENGTH = 70
NOT_IN_CHROMIUM = {"broadcast.ts", "mpeg4.avi", "h264.avi", "hevc.mp4", "open gop.mp4"}


def report_on(video, folder, *options, peaks=(), **sampling):
    found = prediction("clip", peaks, clock=open_video(video).clock, **sampling)
    return report(write(folder, [found], [video]), *options)


def on_screen(page, aspect=4 / 3):
    box = page.locator("#stage").bounding_box()
    width = box["height"] * aspect
    clip = box | {"x": box["x"] + (box["width"] - width) / 2, "width": width}
    return imread(io.BytesIO(page.screenshot(clip=clip)))[..., :3] * 255


def assert_shows(page, frame):
    """By the screen: after two quick seeks, Chromium now and then reports only the first."""
    page.wait_for_selector("#stage[data-shown]")
    assert_on_screen(page, frame)
    assert page.input_value("#frame") == str(frame)


def assert_on_screen(page, frame):
    deadline = time.monotonic() + 30
    while (shown := numbered.numbers([on_screen(page)])) != [frame]:
        assert time.monotonic() < deadline, f"The screen shows {shown}"


def go_to(page, frame):
    page.fill("#frame", str(frame))
    page.locator("#frame").blur()


def assert_steps_exactly(page):
    assert_shows(page, 0)
    go_to(page, 23)
    for key, frame in (("ArrowRight", 24), ("Shift+ArrowRight", 34), ("ArrowLeft", 33)):
        page.keyboard.press(key)
        assert_shows(page, frame)
    go_to(page, 1000)
    assert_shows(page, LENGTH - 1)


@pytest.mark.parametrize("kind", sorted(numbered.KINDS.keys() - NOT_IN_CHROMIUM))
def test_a_linked_video_steps_by_exact_frames(show, tmp_path, kind):
    video = numbered.video(tmp_path / "my #videos?" / kind, LENGTH, **numbered.KINDS[kind])
    assert_steps_exactly(show(report_on(video, tmp_path / "out", "embed=0")))


@pytest.mark.parametrize("kind", ["ntsc.mp4", "uneven.mp4", "phone.mov", "h264.avi", "frames"])
def test_an_embedded_video_needs_no_file(show, tmp_path, kind):
    path = tmp_path / "videos" / kind
    if kind == "frames":
        numbered.folder(path, LENGTH)
    else:
        numbered.video(path, LENGTH, **numbered.KINDS[kind])
    file = report_on(path, tmp_path / "out")
    shutil.rmtree(path.parent)
    assert_steps_exactly(show(file))


@pytest.mark.parametrize("kind", ["hevc.mp4", "open gop.mp4"])
def test_a_clip_takes_over_where_the_browser_fails(show, tmp_path, kind):
    video = numbered.video(tmp_path / kind, LENGTH, **numbered.KINDS[kind])
    assert_steps_exactly(show(report_on(video, tmp_path / "out")))


@pytest.mark.slow
def test_real_videos_step_to_the_right_picture(show, reference, tmp_path):
    """Browsers differ in colour, so it is the change from one frame to the next that is held."""
    for path in sorted((reference / "videos").iterdir()):
        video = open_video(path)
        page = show(report_on(path, tmp_path / path.name))
        frames, screens = len(video) // 2 + np.arange(-2, 2), []
        for frame in frames[1:3]:
            go_to(page, frame)
            page.wait_for_selector(f'#stage[data-shown="{frame}"]')
            page.wait_for_timeout(500)
            screens.append(coarse(on_screen(page, video.aspect)))
        changes = np.diff([coarse(picture) for picture in video.read(frames)], axis=0)
        before, right, after = np.abs(changes - (screens[1] - screens[0])).mean((1, 2, 3))
        assert right <= min(before, after), path.name
        page.close()


def coarse(picture, side=16):
    for axis in (0, 1):
        parts = np.array_split(picture, side, axis)
        picture = np.stack([part.mean(axis) for part in parts], axis)
    return picture


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return numbered.video(tmp_path_factory.mktemp("videos") / "clip.mp4", LENGTH)


def test_events_are_reached_by_click_and_by_key(show, clip, tmp_path):
    peaks = [(5, 0, 0.9), (10, 1, 0.2), (20, 1, 0.8), (30, 0, 0.7)]
    page = show(report_on(clip, tmp_path, peaks=peaks, stride=2))
    page.click("#events .row:has-text('pass')")
    assert_shows(page, 40)
    for key, frame in (("n", 60), ("n", 60), ("p", 40), ("p", 10)):
        page.keyboard.press(key)
        assert_shows(page, frame)
    assert page.inner_text("#time") == "0:00.400"

    box = page.locator("#plot").bounding_box()
    beside_the_mark = box["x"] + box["width"] * 40 / LENGTH + 5, box["y"] + box["height"] - 30
    page.mouse.click(*beside_the_mark)
    assert_shows(page, 40)


def test_zooming_keeps_the_moment_under_the_pointer(show, clip, tmp_path):
    page = show(report_on(clip, tmp_path))
    box = page.locator("#plot").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 10)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -40)
    page.wait_for_selector("#overview div[style*='width: 60.']")
    page.mouse.wheel(0, -40)
    page.keyboard.up("Control")
    page.wait_for_selector("#overview div[style*='width: 36.']")  # 1 / e of the video
    for share, frame in ((0.5, 35), (0.01, 22)):
        page.mouse.click(box["x"] + box["width"] * share, box["y"] + 10)
        assert_shows(page, frame)


def test_a_pause_leaves_the_frame_that_is_named(show, clip, tmp_path):
    page = show(report_on(clip, tmp_path))
    assert_shows(page, 0)
    page.keyboard.press("Space")
    page.wait_for_selector('#stage:not([data-shown="0"])')
    page.keyboard.press("Space")
    page.wait_for_selector("#play:not(.playing)")
    frame = int(page.input_value("#frame"))
    assert frame > 0
    assert_shows(page, frame)


def test_a_stretch_keeps_the_frame_numbers_of_its_video(show, clip, tmp_path):
    copy = shutil.copy(clip, tmp_path / "copy.mp4")
    file = report_on(copy, tmp_path / "out", start=30, stop=50)
    copy.unlink()
    page = show(file)
    assert_shows(page, 30)
    go_to(page, 60)
    assert_shows(page, 49)


def test_stills_stand_in_until_a_missing_video_is_chosen(show, clip, tmp_path):
    copy = shutil.copy(clip, tmp_path / "copy.mp4")
    file = report_on(copy, tmp_path / "out", "embed=0", peaks=[(41, 0, 0.9)])
    copy.unlink()
    page = show(file)
    page.wait_for_selector("#notice:has-text('is missing')")
    page.keyboard.press("n")
    page.wait_for_selector("#notice:has-text('A still of frame 41')")
    assert_on_screen(page, 41)
    page.keyboard.press("ArrowRight")
    page.wait_for_selector("#notice:has-text('The nearest still, of frame 41')")
    page.keyboard.press("Shift+ArrowLeft")
    page.set_input_files("#file", clip)
    assert_shows(page, 41)


def test_firefox_gets_the_clip_of_an_mkv_file_or_else_a_warning(show, tmp_path):
    video = numbered.video(tmp_path / "clip.mkv", LENGTH)
    page = show(report_on(video, tmp_path / "out"), agent="Firefox")
    assert page.get_attribute("video", "src").startswith("blob:")
    page = show(report_on(video, tmp_path / "out", "embed=0"), agent="Firefox")
    page.wait_for_selector("#notice:has-text('neighbouring frame')")


def test_a_link_works_from_either_side_of_a_symlink(show, clip, tmp_path):
    (tmp_path / "far/away/out").mkdir(parents=True)
    (tmp_path / "out").symlink_to(tmp_path / "far/away/out")
    file = report_on(clip, tmp_path / "out", "embed=0")
    for path in (file, file.resolve()):
        assert_shows(show(path, "#frame=7"), 7)


def test_the_address_remembers_the_place(show, clip, tmp_path):
    page = show(report_on(clip, tmp_path), "#video=clip&frame=12&threshold=0.25")
    assert_shows(page, 12)
    page.keyboard.press("ArrowRight")
    page.wait_for_url("**/*frame=13*")
    page.reload()
    assert_shows(page, 13)
    assert page.input_value("#threshold") == "0.25"
