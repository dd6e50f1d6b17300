# Table 4: the margins grow from stage to stage.
_base_ = ["trm.py"]

train_cfg = dict(phases=dict(trm=dict(stages=4, hooks=[dict(type="BetaIncrementCurriculum")])))
