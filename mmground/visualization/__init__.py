"""Pictures of results. Importing this package does not import torch."""

from mmground.visualization.sheet import contact_sheet, timeline_plot
from mmground.visualization.video import cut_clip, render_video

__all__ = ["contact_sheet", "cut_clip", "render_video", "timeline_plot"]
