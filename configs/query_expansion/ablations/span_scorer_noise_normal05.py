# Figure 6. For the base model alone, add --cfg-options plugin=None.
_base_ = ["../span_scorer_qe_custom.py"]

train_pipeline = [
    dict(type="BoundaryNoise", distribution="normal", scale=0.5),
    dict(type="WindowLabels"),
]
