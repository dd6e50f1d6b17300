_base_ = [
    "../_base_/datasets/custom_moments.py",
    "../_base_/front_ends/xclip.py",
    "../_base_/models/uvcom.py",
    "../_base_/schedules/detr_short.py",
    "../_base_/runtime.py",
]

# The queries start almost alike, and a short run does not learn to rank the published 30.
model = dict(clip_width=512, round_to_clips=False, queries=10)
train_dataloader = dict(batch_size=16)
train_cfg = dict(max_epochs=7)
