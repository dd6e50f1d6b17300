# Table 5: the best box of each frame. It can test a checkpoint of its base.
_base_ = ["../trg_hcstvg_v1.py"]

model = dict(select="frame")
