_base_ = [
    "../_base_/datasets/custom_moments.py",
    "../_base_/front_ends/xclip.py",
    "../_base_/models/qd_detr.py",
    "../_base_/schedules/detr_short.py",
    "../_base_/runtime.py",
]

model = dict(clip_width=512, round_to_clips=False)
