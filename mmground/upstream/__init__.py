"""The only place that patches mmengine, mmcv or mmdet."""
