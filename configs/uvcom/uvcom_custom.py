_base_ = [
    "../_base_/datasets/custom_moments.py",
    "../_base_/front_ends/xclip.py",
    "../_base_/models/uvcom.py",
    "../_base_/schedules/detr_short.py",
    "../_base_/runtime.py",
]

model = dict(clip_width=512, round_to_clips=False)
train_cfg = dict(max_epochs=6)
