import numpy as np

from mmground.demo.scenes import ACTIONS, SHIRTS
from mmground.io.annotations import read_annotations
from mmground.io.video import read_frames


def share_of(color, pixels):
    return (np.abs(pixels.astype(int) - color).max(axis=-1) < 30).mean()


def test_the_labels_describe_the_pictures(generated):
    for row in read_annotations(generated / "train.json").rows:
        pictures = [frame.image for frame in read_frames(generated / "videos" / f"{row.vid}.mp4")]
        shirt, shown = (
            SHIRTS[row.query.split()[3]],
            pictures[row.tube.start_frame : row.tube.end_frame],
        )
        boxes = row.tube.boxes.round().astype(int)
        crops = [image[y1:y2, x1:x2] for image, (x1, y1, x2, y2) in zip(shown, boxes, strict=True)]
        assert np.mean([share_of(shirt, crop) for crop in crops]) > 0.15
        actions = sorted((action for action in ACTIONS if action in row.query), key=row.query.index)
        for action, index in ((actions[0], 0), (actions[-1], -1)):
            x1, y1, x2, _ = boxes[index]
            assert share_of(ACTIONS[action], shown[index][y1 - 20 : y1, x1:x2]) > 0.1
