# Table 4: sub-actions (SA-TCL).
_base_ = ["trm.py"]

train_cfg = dict(phases=dict(trm=dict(stages=4, hooks=[dict(type="SubActionCurriculum")])))
