"""``mmground app``: a web page for asking videos, served to this machine only."""

from mmground.apis.app.server import launch, serving

__all__ = ["launch", "serving"]
