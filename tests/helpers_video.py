"""Small videos for tests."""

from pathlib import Path

from mmground.io import video_writer


def write_video(path, frames, fps=25):
    """Write (H, W, 3) uint8 RGB pictures at a steady rate, and return the path."""
    frames = list(frames)
    timed = ((index / fps, frame) for index, frame in enumerate(frames))
    video_writer.write_video(path, timed, duration=len(frames) / fps)
    return Path(path)
