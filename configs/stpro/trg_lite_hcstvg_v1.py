_base_ = [
    "../_base_/datasets/hcstvg_v1.py",
    "../_base_/front_ends/stpro_lite.py",
    "../_base_/models/stpro_lite.py",
    "../_base_/schedules/trg.py",
    "../_base_/runtime.py",
]

pipeline = _base_.pipeline[:-1]  # No soft-label filter.
