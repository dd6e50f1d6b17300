"""STPro's models: W-GDINO, and TRG with its temporal and spatial modules."""

from mmground.models.tube.srm import SpatialReferral
from mmground.models.tube.trg import TRG
from mmground.models.tube.trm import TemporalReferral
from mmground.models.tube.wgdino import WGDINO
from mmground.models.tube.zero_shot import ZeroShot

__all__ = ["TRG", "WGDINO", "SpatialReferral", "TemporalReferral", "ZeroShot"]
