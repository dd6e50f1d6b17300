_base_ = [
    "../_base_/datasets/hcstvg_v1.py",
    "../_base_/front_ends/stpro_lite.py",
    "../_base_/models/stpro.py",
    "../_base_/schedules/stpro.py",
    "../_base_/runtime.py",
]

model = dict(
    trm=dict(clip_dim=512, word_dim=512, max_width=0.45, center_clips=True),
    srm=dict(box_dim=512, word_dim=512),
)
