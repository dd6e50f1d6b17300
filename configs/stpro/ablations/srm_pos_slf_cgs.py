# Table 4: + SLF and CGS.
_base_ = ["srm_pos_slf.py"]

train_cfg = dict(phases=dict(srm=dict(stages=5)))
