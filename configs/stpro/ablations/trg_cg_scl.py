# Table 3: TRG with the spatial curriculum (SLF and CGS) alone.
_base_ = ["../stpro_hcstvg_v1.py"]

train_cfg = dict(phases=dict(trm=dict(stages=1, hooks=[])))
