_base_ = [
    "../_base_/datasets/qvhighlights.py",
    "../_base_/front_ends/clip_text.py",
    "../_base_/models/uvcom.py",
    "../_base_/schedules/detr_200e.py",
    "../_base_/runtime.py",
]

param_scheduler = [dict(type="StepLR", step_size=100, gamma=0.1)]
default_hooks = dict(checkpoint=dict(save_best="mAP"))
