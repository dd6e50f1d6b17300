"""A folder of frames, or one picture file, read as a video."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageOps, ImageSequence

from mmground.errors import VideoError
from mmground.io.frame import MAX_PIXELS, Converter, Frame, check_picture_size
from mmground.io.locate import is_picture_name

#: Pictures have no times, so they are shown at this rate, as FFmpeg does.
FPS = 25
#: Pillow's other formats include ones that start an outside program.
FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "TIFF", "PPM", "GIF")


def holds_pictures(path: Path) -> bool:
    return path.is_dir() or is_picture_name(path.name.lstrip("."))


def list_pictures(folder: Path) -> list[Path]:
    """In natural order, so 2.jpg comes before 10.jpg. Hidden and other files are left out."""

    def natural(path: Path) -> tuple[list[int | str], str]:
        parts = re.split(r"(\d+)", path.stem.casefold())
        return [int(part) if i % 2 else part for i, part in enumerate(parts)], path.name

    files = [file for file in folder.iterdir() if is_picture_name(file.name)]
    if not files:
        raise VideoError(
            f"{folder}: a folder with no pictures. Name a video, or a folder of frames."
        )
    return sorted(files, key=natural)


def _require_every_frame(folder: Path, files: list[Path]) -> None:
    """A hole in numbers that otherwise count up by one would move every later frame."""
    numbers = [int(("0", *re.findall(r"\d{1,18}", file.stem))[-1]) for file in files]
    steps = np.diff(numbers)
    if (steps > 1).any() and (steps == 1).mean() >= 0.9:
        before = int((steps > 1).argmax())
        raise VideoError(
            f"{folder}: frames are missing between {files[before].name} and "
            f"{files[before + 1].name}. Put them back, or number the rest without a gap."
        )


def read_folder(folder: Path, start: float) -> Iterator[Frame]:
    """Every picture is scaled to the size of the first."""
    files, converter = list_pictures(folder), Converter()
    _require_every_frame(folder, files)
    with _open(files[0]) as image:
        first = _upright(image)
    for index, file in enumerate(files):
        if (index + 1) / FPS > start:
            with _open(file) as image:
                decoded = _upright(image) if index else first
            times = index / FPS, (index + 1) / FPS
            yield Frame(index, *times, first.width, first.height, decoded, converter=converter)


def read_picture(path: Path) -> Iterator[Frame]:
    """One frame, or each frame of an animation or page of a TIFF stack."""
    converter, milliseconds, size = Converter(), 0.0, None
    with _open(path) as image:
        # A phone's JPEG may hold a depth or gain map as a second picture.
        pages = [image] if image.format == "MPO" else ImageSequence.Iterator(image)
        for index, page in enumerate(pages):
            check_picture_size(path, *page.size)
            decoded = _upright(page)
            size = size or (decoded.width, decoded.height)
            time = milliseconds / 1000
            milliseconds += page.info.get("duration") or 1000 / FPS
            yield Frame(index, time, milliseconds / 1000, *size, decoded, converter=converter)


@contextmanager
def _open(path: Path) -> Iterator[Image.Image]:
    if not path.is_file():
        raise VideoError(f"{path}: no such picture file.")
    try:
        with Image.open(path, formats=FORMATS) as image:
            check_picture_size(path, *image.size)
            yield image
    except Image.DecompressionBombError as error:
        raise VideoError(f"{path}: over the limit of {MAX_PIXELS:,} pixels.") from error
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise VideoError(f"{path}: damaged, or not a picture ({error}). Copy it again.") from error


def _upright(image: Image.Image) -> av.VideoFrame:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip at 255.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return av.VideoFrame.from_ndarray(np.asarray(image.convert("RGB")), format="rgb24")
