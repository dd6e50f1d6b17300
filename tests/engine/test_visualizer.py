import numpy as np
from mmengine import visualization

from mmground.engine.visualizer import Visualizer


def test_it_draws_what_mmengines_does():
    pictures = []
    for kind in (Visualizer, visualization.Visualizer):
        visualizer = kind(image=np.zeros((20, 30, 3), np.uint8))
        pictures.append(visualizer.draw_bboxes(np.array([4, 4, 15, 12])).get_image())
    assert pictures[0].any()
    np.testing.assert_array_equal(*pictures)
