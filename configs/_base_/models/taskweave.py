_base_ = ["moment_detr.py"]

model = dict(
    type="TaskWeave",
    feedback="mr2hd",
    feedback_epoch=100,
    # Learned variances weigh the two tasks; the matcher keeps the usual costs.
    set_loss=dict(span_weight=1, giou_weight=1, label_weight=1),
    saliency_weight=2,
)

custom_hooks = [dict(type="EpochEMAHook", momentum=0.1)]
