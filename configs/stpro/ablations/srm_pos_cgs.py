# Table 4: + CGS.
_base_ = ["srm_pos.py"]

train_cfg = dict(phases=dict(srm=dict(stages=5)))
