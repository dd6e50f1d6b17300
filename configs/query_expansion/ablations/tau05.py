# Figure 5.
_base_ = ["../qd_detr_qe_charades.py"]

plugin = dict(model=dict(labels=dict(threshold=0.5)))
