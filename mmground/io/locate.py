"""Finding the file that a row's ``vid`` names."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from mmground.errors import VideoError

_VIDEO_SUFFIX = re.compile(
    r"(?<=.)\.(mp4|m4v|mov|qt|mkv|webm|avi|ts|mts|m2ts|gif|mpe?g|flv|wmv|asf|ogv|3gp|3g2|mxf|y4m)$",
    re.IGNORECASE,
)
_PICTURE_SUFFIX = re.compile(r"\.(jpe?g|png|bmp|webp|tiff?|p[pg]m)$", re.IGNORECASE)
_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)

_Index = dict[str, list[Path]]
_Listing = tuple[str, list[str], list[str]]


class VideoNotFound(VideoError):
    """Nothing answers to a ``vid``."""


def without_extension(name: str) -> str:
    """Drop a video extension, and no other dotted ending.

    >>> without_extension("a.MP4"), without_extension("RoripwjYFp8_360.0_510.0")
    ('a', 'RoripwjYFp8_360.0_510.0')
    """
    return _VIDEO_SUFFIX.sub("", name)


def is_picture_name(name: str) -> bool:
    """Hidden files, such as the ``._1.jpg`` that macOS leaves, are no frames."""
    return bool(_PICTURE_SUFFIX.search(name)) and not name.startswith(".")


def walk_files(folder: Path) -> Iterator[_Listing]:
    """``os.walk`` that follows links, enters each folder once and skips hidden ones."""
    seen = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield parent, folders, files


class VideoFinder:
    """Finds videos in the annotation file's ``folder``, and at any depth under ``videos/`` there.

    Each folder is listed once, so make a new finder to see files that were added since.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self._listings: dict[Path, _Index] = {}

    def find(self, vid: str) -> Path:
        """The video file, or the folder of frames, that ``vid`` names."""
        if _URL.match(vid):
            raise VideoError(f"{vid}: a URL is never opened. Download the video and give its path.")
        for candidates in self._candidates(vid):
            matches = sorted({path.resolve(): path for path in candidates}.values())
            if len(matches) == 1:
                return matches[0]
            if matches:
                raise VideoError(
                    f"The video {vid!r} could be any of {', '.join(map(str, matches))}. "
                    "Give its path with the extension, or move the others away."
                )
        places = f"in {self.folder} and at any depth under {self.folder / 'videos'}"
        raise VideoNotFound(
            f"No video {vid!r}: looked {'at that path' if Path(vid).is_absolute() else places}, "
            "with and without an extension. Put the video there, or correct its name."
        )

    def _candidates(self, vid: str) -> Iterator[Iterable[Path]]:
        """Groups of matches, surest first. The deep search runs only when it is reached."""
        if not vid or "\0" in vid:
            return
        typed = Path(vid.replace("\\", "/"))
        name = _composed(typed.name)
        stem = without_extension(name)

        def near() -> list[Path]:
            bases = (self.folder, self.folder / "videos")
            return [
                path for base in bases for path in self._listing(base / typed.parent).get(stem, ())
            ]

        def deep() -> list[Path]:
            depth = len(typed.parent.parts)
            return [
                path
                for path in ([] if typed.is_absolute() else self._deep_index.get(stem, []))
                if not depth or path.parent.parts[-depth:] == typed.parent.parts
            ]

        # With an extension, the very name comes before the same name with another extension.
        for exact in (True, False) if stem != name else (False,):
            for search in (near, deep):
                found = [path for path in search() if not exact or _composed(path.name) == name]
                files = [path for path in found if path.is_file()]
                yield files[:1] if exact and search is near else files
                yield filter(_holds_frames, found)
                if search is near:
                    # A path to a file of any other type: the decoder says what is wrong with it.
                    literal = (self.folder / vid, self.folder / "videos" / vid)
                    yield [path for path in literal if os.path.isfile(path)][:1]  # noqa: PTH113

    def _listing(self, folder: Path) -> _Index:
        if folder not in self._listings:
            self._listings[folder] = _index([_list(folder)])
        return self._listings[folder]

    @cached_property
    def _deep_index(self) -> _Index:
        return _index(walk_files(self.folder / "videos"))


def _list(folder: Path) -> _Listing:
    """Empty for anything that is not a readable folder."""
    return next(os.walk(folder), ("", [], []))


def _index(listings: Iterable[_Listing]) -> _Index:
    """Folders and video files by their names without the extension."""
    index = defaultdict(list)
    for parent, folders, files in listings:
        for name in (*folders, *filter(_VIDEO_SUFFIX.search, files)):
            index[without_extension(_composed(name))].append(Path(parent, name))
    return dict(index)


def _composed(name: str) -> str:
    # macOS stores "é" as two code points, and keyboards type one.
    return unicodedata.normalize("NFC", name)


def _holds_frames(path: Path) -> bool:
    _, _, files = _list(path)
    return any(map(is_picture_name, files))
