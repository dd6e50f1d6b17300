"""Moment retrievers: they find when a sentence happens."""

from mmground.models.moment import (
    cg_detr,
    eatr,
    moment_detr,
    qd_detr,
    span_scorer,
    taskweave,
    uvcom,
)

__all__ = ["cg_detr", "eatr", "moment_detr", "qd_detr", "span_scorer", "taskweave", "uvcom"]
