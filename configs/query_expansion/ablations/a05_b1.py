# Figure 4.
_base_ = ["../qd_detr_qe_charades.py"]

plugin = dict(model=dict(temporal=dict(global_weight=0.5, local_weight=1)))
