"""Random scenes: look-alike actors who each do a few things, one of whom a sentence describes."""

from dataclasses import dataclass

import numpy as np

WIDTH, HEIGHT, FPS, FRAMES = 192, 128, 10, 100

Color = tuple[int, int, int]

#: The order is that of the class ids in the detections.
KINDS = ("man", "woman", "child")
SHIRTS: dict[str, Color] = {
    "red": (224, 32, 32),
    "green": (32, 160, 32),
    "blue": (32, 32, 224),
    "yellow": (224, 224, 32),
    "white": (224, 224, 224),
}
#: Each action shows as the thing that it is done with.
ACTIONS: dict[str, Color] = {
    "bounces a ball": (224, 160, 32),
    "opens an umbrella": (160, 32, 224),
    "waves a flag": (32, 224, 224),
    "reads a book": (160, 32, 96),
    "lifts a box": (160, 96, 32),
    "holds a balloon": (224, 96, 224),
    "swings a bag": (32, 96, 96),
    "throws a hoop": (160, 224, 32),
    "carries a lamp": (224, 224, 160),
    "flies a kite": (96, 160, 224),
}


@dataclass(frozen=True)
class Actor:
    """``boxes`` is (FRAMES, 4); ``actions[i]`` lasts from frame ``edges[i]`` to the next edge."""

    kind: str
    shirt: str
    boxes: np.ndarray
    present: range
    actions: list[str]
    edges: list[int]

    def action_at(self, frame: int) -> str | None:
        index = int(np.searchsorted(self.edges, frame, side="right")) - 1
        return self.actions[index] if 0 <= index < len(self.actions) else None

    def sentence(self) -> str:
        *earlier, last = self.actions
        actions = f"{', '.join(earlier)} and then {last}" if earlier else last
        return f"The {self.kind} in {self.shirt} {actions}."


def _walk(rng: np.random.Generator, kind: str, lane: float) -> np.ndarray:
    height = rng.uniform(34, 40) if kind == "child" else rng.uniform(46, 54)
    time = np.arange(FRAMES) / FPS
    sway = rng.uniform(8, 26) * np.sin(rng.uniform(0.3, 0.8) * time + rng.uniform(0, 7))
    middle = np.clip(lane * WIDTH + sway, 14, WIDTH - 14)
    feet = rng.uniform(80, HEIGHT - 10) + 5 * np.sin(rng.uniform(0.2, 0.6) * time)
    return np.stack([middle - height / 5, feet - height, middle + height / 5, feet], axis=1)


def random_scene(rng: np.random.Generator) -> list[Actor]:
    """Three or four actors; the first is the target. No two look the same or do the same."""
    count = rng.integers(3, 5)
    # Few shirts to a scene, so that some actors differ only in kind and others only in shirt.
    shirts = rng.choice(list(SHIRTS), 3, replace=False).tolist()
    looks = [(kind, shirt) for kind in KINDS for shirt in shirts]
    unused = rng.permutation(list(ACTIONS)).tolist()
    actors: list[Actor] = []
    for look, lane in zip(rng.permutation(len(looks)), rng.permutation(count), strict=False):
        kind, shirt = looks[look]
        actions = [unused.pop() for _ in range(rng.integers(1, 3 if actors else 5))]
        edges = np.cumsum([0, *rng.integers(13, 19, len(actions))])
        edges += rng.integers(0, FRAMES - edges[-1] + 1)
        present = range(FRAMES)
        if actors and rng.random() < 0.4:
            present = range(rng.integers(0, edges[0] + 1), rng.integers(edges[-1], FRAMES + 1))
        boxes = _walk(rng, kind, (lane + 0.5) / count)
        actors.append(Actor(kind, shirt, boxes, present, actions, edges.tolist()))
    return actors


def noisy_detections(rng: np.random.Generator, actors: list[Actor]) -> np.ndarray:
    """Rows of a MOT file, as a detector would give: jitter, misses, false boxes, no identities."""
    rows = []
    for actor in actors:
        frames = np.array(actor.present)[rng.random(len(actor.present)) > 0.05]
        boxes = actor.boxes[frames] + rng.normal(0, 0.7, (len(frames), 4))
        scores = np.clip(rng.uniform(0.65, 0.9) + rng.normal(0, 0.08, len(frames)), 0, 1)
        wrong = rng.random(len(frames)) < 0.1
        kinds = np.where(wrong, rng.integers(0, len(KINDS), len(frames)), KINDS.index(actor.kind))
        rows.append(np.c_[frames, boxes[:, :2], boxes[:, 2:] - boxes[:, :2], scores, kinds])
    low, high = (
        (0, 0, 0, 12, 25, 0.3, 0),
        (FRAMES, WIDTH - 30, HEIGHT - 50, 30, 50, 0.7, len(KINDS)),
    )
    table = np.concatenate([*rows, rng.uniform(low, high, (FRAMES // 5, 7))])
    table[:, [0, 6]] = np.floor(table[:, [0, 6]]) + 1
    table = rng.permutation(table)
    return np.insert(table[np.argsort(table[:, 0], kind="stable")], 1, -1, axis=1)
