"""A visualizer that takes the place of mmengine's, and starts without matplotlib."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from mmengine import visualization

from mmground.registry import VISUALIZERS


@VISUALIZERS.register_module()
class Visualizer(visualization.Visualizer):
    """Makes its figure, which takes half a second, only once there is a picture to draw on."""

    ax_save: Any

    def _initialize_fig(self, fig_cfg: dict) -> tuple:
        return None, SimpleNamespace(get_dpi=float), None

    def set_image(self, image: np.ndarray) -> None:
        if self.ax_save is None:
            parts = super()._initialize_fig(self.fig_save_cfg)
            self.fig_save_canvas, self.fig_save, self.ax_save = parts
            self.dpi = self.fig_save.get_dpi()
        super().set_image(image)
