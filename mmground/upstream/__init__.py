"""The only place that patches mmengine, mmcv or mmdet, or calls torch's private ops."""
