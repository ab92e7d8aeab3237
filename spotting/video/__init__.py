"""Pictures by number. Frame n is the n-th picture shown, counted from 0."""

from spotting.video.clock import Clock
from spotting.video.file import Video
from spotting.video.folder import FrameFolder
from spotting.video.footage import Footage
from spotting.video.opening import open_video, open_videos
from spotting.video.picture import Size

__all__ = ["Clock", "Footage", "FrameFolder", "Size", "Video", "open_video", "open_videos"]
