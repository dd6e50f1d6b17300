"""Pictures of a generated scene."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw

from mmground.demo.scenes import ACTIONS, FPS, FRAMES, HEIGHT, SHIRTS, WIDTH, Actor

_SKIN, _TROUSERS = (224, 160, 160), (32, 32, 96)
_HAIR = {"man": (32, 32, 32), "woman": (96, 32, 32), "child": (224, 96, 32)}


def _background(rng: np.random.Generator) -> Image.Image:
    wall, floor = rng.integers(148, 172, 3), rng.integers(84, 108, 3)
    rows = np.where(np.arange(HEIGHT)[:, None] < rng.integers(55, 70), wall, floor)
    tiles = np.kron(rng.integers(-9, 10, (HEIGHT // 16, WIDTH // 16)), np.ones((16, 16), int))
    return Image.fromarray((rows[:, None] + tiles[..., None]).astype(np.uint8))


def _draw_actor(draw: ImageDraw.ImageDraw, actor: Actor, frame: int) -> None:
    left, top, right, bottom = actor.boxes[frame]

    def at(*fractions: float) -> list[float]:
        """x, y pairs, from fractions of the actor's box to pixels."""
        points = np.reshape(fractions, (-1, 2)) * (right - left, bottom - top) + (left, top)
        return points.ravel().tolist()

    draw.ellipse(at(0.15, 0, 0.85, 0.34 if actor.kind == "woman" else 0.18), _HAIR[actor.kind])
    draw.ellipse(at(0.28, 0.09, 0.72, 0.27), _SKIN)
    draw.rectangle(at(0.18, 0.6, 0.44, 1), _TROUSERS)
    draw.rectangle(at(0.56, 0.6, 0.82, 1), _TROUSERS)
    draw.rectangle(at(0, 0.28, 1, 0.62), SHIRTS[actor.shirt])
    if actor.kind == "woman":
        draw.polygon(at(0.2, 0.6, 0.8, 0.6, 1, 0.85, 0, 0.85), SHIRTS[actor.shirt])
    if action := actor.action_at(frame):
        x, y = (left + right) / 2, top - 11 + 3 * np.sin(frame)
        sides = 3 + list(ACTIONS).index(action)
        draw.regular_polygon((x, y, 9), sides, fill=ACTIONS[action])


def draw_scene(rng: np.random.Generator, actors: list[Actor]) -> Iterator[tuple[float, np.ndarray]]:
    """Each frame's time in seconds and its RGB picture."""
    background = _background(rng)
    for frame in range(FRAMES):
        picture = background.copy()
        draw = ImageDraw.Draw(picture)
        for actor in sorted(actors, key=lambda actor: actor.boxes[frame, 3]):
            if frame in actor.present:
                _draw_actor(draw, actor, frame)
        yield frame / FPS, np.asarray(picture)
