# Figure 6. For the base model alone, add --cfg-options plugin=None.
_base_ = ["../qd_detr_qe_charades.py"]

train_pipeline = [
    dict(type="BoundaryNoise", distribution="normal", scale=0.1),
    dict(type="WindowLabels"),
    dict(type="SaliencyLabels"),
]
