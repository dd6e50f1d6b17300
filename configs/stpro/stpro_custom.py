_base_ = [
    "../_base_/datasets/custom_tubes.py",
    "../_base_/front_ends/stpro_lite.py",
    "../_base_/models/stpro.py",
    "../_base_/schedules/stpro.py",
    "../_base_/runtime.py",
]

# Sized for some hundreds to a few thousand sentences, on a CPU.
model = dict(
    trm=dict(clip_dim=512, word_dim=512, width=128, layers=1, max_width=0.45, center_clips=True),
    srm=dict(box_dim=512, word_dim=512, width=256),
)
train_dataloader = dict(batch_size=32)
train_cfg = dict(
    phases=dict(trm=dict(epochs=5, warmup_steps=100), srm=dict(epochs=5, warmup_steps=100))
)
