_base_ = [
    "../_base_/datasets/hcstvg_v1.py",
    "../_base_/front_ends/stpro_lite.py",
    "../_base_/models/stpro_lite.py",
    "../_base_/schedules/stpro.py",
    "../_base_/runtime.py",
]
