"""The size at which a model sees a video."""

from spotting.settings import Positive, Settings
from spotting.video import Footage, Size


class Framing(Settings, frozen=True):
    height: Positive | None  # alone: at most this high. With `width`: exactly this size.
    width: Positive | None
    crop: Positive | None
    # Where training videos differ in size, all are padded to the largest, and so are later ones.
    pad_to: Size = Size(0, 0)
    side: Positive | None = None  # exactly so long on the shorter side; wins over the others

    def resized(self, footage: Footage) -> Size:
        if self.side:
            shorter = min(1, footage.aspect)
            return Size(round(self.side / shorter), round(self.side * footage.aspect / shorter))
        if self.height and self.width:
            return Size(self.height, self.width)
        height = min(footage.size.height, self.height or footage.size.height)
        return Size(height, max(1, round(height * footage.aspect)))

    def canvas(self, size: Size) -> Size:
        """What the model gets of a resized frame. A crop that does not fit is trimmed."""
        cropped = (min(side, self.crop or side) for side in size)
        return Size(*map(max, cropped, self.pad_to))
