_base_ = [
    "../_base_/datasets/charades.py",
    "../_base_/front_ends/clip_text.py",
    "../_base_/models/uvcom.py",
    "../_base_/schedules/detr_200e_step40.py",
    "../_base_/runtime.py",
]

model = dict(saliency_weight=4)
default_hooks = dict(checkpoint=dict(save_best="mAP"))
