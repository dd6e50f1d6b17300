# Table 4: the sentences that reconstruct best come first.
_base_ = ["trm.py"]

train_cfg = dict(phases=dict(trm=dict(stages=4, hooks=[dict(type="SelfAdvisedCurriculum")])))
