# Table 2: query-guided temporal modelling alone.
_base_ = ["../qd_detr_qe_charades.py"]

plugin = dict(model=dict(labels=None))
