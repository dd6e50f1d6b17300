"""One video's entries in the cache: made in one pass, and read back."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock

from mmground.extractors.base import Tap
from mmground.extractors.detectors.base import Vocabulary
from mmground.extractors.front_end import FrontEnd
from mmground.extractors.taps import ClipTap, DetectorTap, TimelineTap
from mmground.io.cache import CacheEntry, content_digest
from mmground.io.video import read_frames
from mmground.progress import Advance, ignore_progress
from mmground.structures.detections import Detections
from mmground.structures.timeline import Timeline
from mmground.structures.tubelets import Tubelet, group_tracks


class CachedVideo:
    """What a front end makes of one video, for each of the detector's ``prompts``.

    Each entry's key holds the video's content and the settings of all that led to it, so a new
    tracker setting tracks again but does not detect again.
    """

    def __init__(self, path: Path, front_end: FrontEnd, prompts: Sequence[Vocabulary]) -> None:
        self.path = path
        self.front_end = front_end
        video = content_digest(path)
        self._timeline = CacheEntry("timelines", video)
        self._entries = [self._timeline]
        self._detections: dict[Vocabulary, CacheEntry] = {}
        self._tracks: dict[Vocabulary, CacheEntry] = {}
        if front_end.clip_encoder:
            self._clips = CacheEntry("clips", video, front_end.clip_encoder.settings())
            self._entries.append(self._clips)
        if front_end.detector and front_end.camera and front_end.tracker:
            self._detector = front_end.detector.for_video(path)
            self._tracker = front_end.tracker
            step, detector = self._detector.frame_step, self._detector.settings()
            self._camera = CacheEntry("camera", video, front_end.camera.settings(), step)
            for prompt in prompts:
                found = self._detections[prompt] = CacheEntry("boxes", video, detector, prompt)
                self._tracks[prompt] = CacheEntry(
                    "tracks", found.key, self._camera.key, self._tracker.settings()
                )
            self._entries += [self._camera, *self._detections.values(), *self._tracks.values()]

    def is_ready(self) -> bool:
        return all(entry.exists() for entry in self._entries)

    def extract(self, advance: Advance = ignore_progress, wait: bool = True) -> None:
        """Make the missing entries, telling ``advance`` of each second that is read.

        Raises:
            filelock.Timeout: Another process is on this video, and ``wait`` is False.
        """
        with FileLock(self._timeline.path.with_suffix(".lock"), blocking=wait):
            self._decode(advance)
            for prompt, entry in self._tracks.items():
                if not entry.exists():
                    entry.write({"ids": self._track(prompt)})

    def _decode(self, advance: Advance) -> None:
        taps: dict[CacheEntry, Tap] = {}
        if not self._timeline.exists():
            taps[self._timeline] = TimelineTap()
        if self.front_end.clip_encoder and not self._clips.exists():
            taps[self._clips] = ClipTap(self.front_end.clip_encoder)
        if self.front_end.camera and self._tracks and not self._camera.exists():
            taps[self._camera] = self.front_end.camera.tap(self._detector.frame_step)
        prompts = [prompt for prompt, entry in self._detections.items() if not entry.exists()]
        detecting = [DetectorTap(self._detector, prompts)] if prompts else []
        if not taps and not detecting:
            return
        for frame in read_frames(self.path):
            for tap in [*taps.values(), *detecting]:
                tap.push(frame)
            advance(frame.end_time - frame.time)
        for tap in detecting:
            found = tap.finish()
            vocabularies = found.pop("vocabularies")
            for index, prompt in enumerate(prompts):
                own = vocabularies == index
                self._detections[prompt].write({name: found[name][own] for name in found})
        for entry, tap in taps.items():
            entry.write(tap.finish())

    def _read_detections(self, prompt: Vocabulary) -> tuple[Detections, np.ndarray]:
        columns = self._detections[prompt].read()
        frames = columns.pop("frames")
        return Detections(**columns), frames

    def _track(self, prompt: Vocabulary) -> np.ndarray:
        detections, frames = self._read_detections(prompt)
        times, camera = self.timeline().edges[:-1], self._camera.read()
        searched = np.arange(0, len(times), self._detector.frame_step)
        starts, stops = np.searchsorted(frames, [searched, searched + 1])
        shots = np.searchsorted(camera["cuts"], searched, side="right")
        ids = self._tracker.link(
            [detections[start:stop] for start, stop in zip(starts, stops, strict=True)],
            times[searched],
            camera["motions"],
            np.diff(shots, prepend=0) > 0,
        )
        return np.concatenate(ids)

    def timeline(self) -> Timeline:
        return Timeline(self._timeline.read()["edges"])

    def clips(self) -> np.ndarray:
        """(clips, D) from the clip encoder."""
        return self._clips.read()["features"]

    def tubelets(self, prompt: Vocabulary) -> list[Tubelet]:
        detections, frames = self._read_detections(prompt)
        shot_edges = np.array([0, *self._camera.read()["cuts"], self.timeline().frame_count])
        track_ids = self._tracks[prompt].read()["ids"]
        return group_tracks(detections, frames, track_ids, shot_edges, self._detector.frame_step)
