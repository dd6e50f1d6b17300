_base_ = [
    "../_base_/datasets/custom_moments.py",
    "../_base_/front_ends/xclip.py",
    "../_base_/runtime.py",
]

model = dict(
    type="SpanScorer",
    clip_width=512,
    token_width=512,
    width=32,
    joint_offset=0,
    appearance_weight=0.05,
    dilations=(1, 2, 4),
    temperature=0.1,
    nms_iou=0.5,
    max_windows=10,
)
pipeline = [dict(type="LoadClips"), dict(type="LoadText")]
train_pipeline = [dict(type="WindowLabels")]

train_dataloader = dict(batch_size=32, sampler=dict(type="TrainSampler", bucket_batches=8))
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=3e-3, weight_decay=0.05, fused=True))
param_scheduler = [dict(type="CosineAnnealingLR")]
train_cfg = dict(type="EpochTrainLoop", max_epochs=8, val_interval=4)
