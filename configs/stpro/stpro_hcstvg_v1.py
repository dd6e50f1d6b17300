_base_ = [
    "../_base_/datasets/hcstvg_v1.py",
    "../_base_/front_ends/stpro.py",
    "../_base_/models/stpro.py",
    "../_base_/schedules/stpro.py",
    "../_base_/runtime.py",
]

# The width drifts to its cap, and a cap of 1 gives the whole video: see README.md.
model = dict(trm=dict(max_width=0.45))
