# Table 2: boundary probability modelling alone.
_base_ = ["../qd_detr_qe_charades.py"]

plugin = dict(model=dict(temporal=None))
