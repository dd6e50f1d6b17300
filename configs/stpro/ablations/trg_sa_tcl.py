# Table 3: TRG with the temporal curriculum alone.
_base_ = ["../trg_hcstvg_v1.py"]

train_cfg = dict(phases=dict(trm=dict(stages=4, hooks=[dict(type="SubActionCurriculum")])))
