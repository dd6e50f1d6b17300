import numpy as np

from mmground.extractors.encoders import ColorHistogram


def test_each_band_counts_its_own_colours():
    image = np.zeros((4, 2, 3), np.uint8)
    image[:2] = (255, 0, 0)
    image[3] = (0, 0, 255)
    expected = np.zeros(16)
    expected[[4, 8 + 0, 8 + 1]] = np.sqrt([0.5, 0.25, 0.25])
    np.testing.assert_allclose(
        ColorHistogram(levels=2, bands=2).encode_images([image])[0], expected
    )
