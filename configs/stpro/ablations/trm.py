# Table 4: TRM alone, with no curriculum.
_base_ = ["../trg_hcstvg_v1.py"]

model = dict(srm=None)
front_end = dict(detector=None)
pipeline = [step for step in _base_.pipeline if step["phase"] == "trm"]
train_cfg = dict(phases=dict(srm=None))
