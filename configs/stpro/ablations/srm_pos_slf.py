# Table 4: + SLF.
_base_ = ["srm_pos.py"]

pipeline = [*_base_.pipeline, dict(type="SoftLabelFilter")]
