_base_ = [
    "../_base_/datasets/vidstg.py",
    "../_base_/front_ends/stpro.py",
    "../_base_/models/stpro.py",
    "../_base_/schedules/stpro.py",
    "../_base_/runtime.py",
]
