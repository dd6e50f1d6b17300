_base_ = [
    "../_base_/datasets/qvhighlights.py",
    "../_base_/front_ends/clip_text.py",
    "../_base_/models/taskweave.py",
    "../_base_/schedules/detr_200e.py",
    "../_base_/runtime.py",
]

default_hooks = dict(checkpoint=dict(save_best="mAP"))
