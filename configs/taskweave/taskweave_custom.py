_base_ = [
    "../_base_/datasets/custom_moments.py",
    "../_base_/front_ends/xclip.py",
    "../_base_/models/taskweave.py",
    "../_base_/schedules/detr_short.py",
    "../_base_/runtime.py",
]

model = dict(
    clip_width=512,
    round_to_clips=False,
    feedback_epoch=8,
    # The other models' weights: with the published ones, a short run does not learn to rank.
    # At the usual label cost, the matcher can come to follow scores that dropout raised by chance.
    set_loss=dict(span_weight=10, giou_weight=1, label_weight=4, label_cost=1),
    saliency_weight=1,
)
train_dataloader = dict(batch_size=16)
train_cfg = dict(max_epochs=16)
# A short run needs a short memory.
custom_hooks = [dict(type="EpochEMAHook", momentum=0.4)]
