"""A decoded frame, and its conversion to the picture that a player shows."""

import math
import threading
from dataclasses import dataclass
from functools import cached_property, lru_cache

import av
import numpy as np
from av.video.reformatter import (
    ColorPrimaries,
    Colorspace,
    ColorTrc,
    Interpolation,
    VideoReformatter,
)

from mmground.errors import VideoError

#: The largest picture: twice the area of 8K video, and above a 64-megapixel photograph.
MAX_PIXELS = 8192 * 8192
HDR_CURVES = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
#: For two tags that FFmpeg's scaler refuses: "reserved", and BT.2020 with constant luminance.
NEAREST_MATRIX = {3: Colorspace.ITU601, 10: Colorspace.BT2020}


def check_picture_size(path: object, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise VideoError(
            f"{path}: its {width}x{height} pictures are over the limit of {MAX_PIXELS:,} pixels. "
            "Scale it down."
        )


class Converter:
    """Converts the frames of one video, keeping a scaler set up for each size in use."""

    def __init__(self, path: object = "A frame") -> None:
        self._path = path
        self._lock = threading.Lock()
        self._scaler_for = lru_cache(maxsize=8)(lambda *output: VideoReformatter())

    def convert(self, frame: av.VideoFrame, width: int, height: int, grey: bool) -> np.ndarray:
        is_hdr = frame.color_trc in HDR_CURVES and frame.color_primaries == ColorPrimaries.BT2020
        to_sdr = is_hdr and not grey
        try:
            with self._lock:
                converted = self._scaler_for(width, height, grey).reformat(
                    frame,
                    width,
                    height,
                    "gray" if grey else "rgb24",
                    src_colorspace=NEAREST_MATRIX.get(frame.colorspace),
                    dst_colorspace=Colorspace.ITU601,  # RGB has none, but it must be a known one.
                    interpolation=Interpolation.AREA,
                    dst_color_trc=ColorTrc.BT709 if to_sdr else None,
                    dst_color_primaries=ColorPrimaries.BT709 if to_sdr else None,
                    threads=1,
                )
        except av.FFmpegError as error:
            raise VideoError(
                f"{self._path}: its colours cannot be converted ({error.strerror}). "
                "Re-encode it as BT.709."
            ) from error
        return converted.to_ndarray()


@dataclass(eq=False)
class Frame:
    """A decoded frame. Its pixels are converted only when someone asks for them.

    Attributes:
        time, end_time: Seconds from the first frame shown, to this one and to the next.
        width, height: Of the upright picture with square pixels.
        quarter_turns: Anticlockwise, from ``decoded`` to the upright picture.
        mirrored: Whether left and right are swapped before those turns.
    """

    index: int
    time: float
    end_time: float
    width: int
    height: int
    decoded: av.VideoFrame
    quarter_turns: int = 0
    converter: Converter | None = None
    mirrored: bool = False

    @classmethod
    def from_array(cls, image: np.ndarray, index: int = 0, fps: float = 25.0) -> "Frame":
        """Wrap an (H, W, 3) uint8 RGB picture."""
        decoded = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
        return cls(index, index / fps, (index + 1) / fps, decoded.width, decoded.height, decoded)

    @cached_property
    def image(self) -> np.ndarray:
        """The full-size picture, (height, width, 3) uint8 RGB. Do not write to it."""
        return self.resized(self.width, self.height)

    def crop(self, box: np.ndarray) -> np.ndarray:
        """The pixels that a box inside the picture touches; at least one."""
        left, top = min(int(box[0]), self.width - 1), min(int(box[1]), self.height - 1)
        right, bottom = max(math.ceil(box[2]), left + 1), max(math.ceil(box[3]), top + 1)
        return self.image[top:bottom, left:right]

    def resized(self, width: int, height: int, grey: bool = False) -> np.ndarray:
        """The picture scaled while it is converted: (height, width, 3), or 2-D if ``grey``."""
        if self.quarter_turns % 2:
            width, height = height, width
        picture = (self.converter or Converter()).convert(self.decoded, width, height, grey)
        if self.mirrored:
            picture = picture[:, ::-1]
        return np.ascontiguousarray(np.rot90(picture, self.quarter_turns))
