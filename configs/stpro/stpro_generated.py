_base_ = [
    "../_base_/datasets/generated.py",
    "../_base_/front_ends/generated.py",
    "../_base_/models/stpro.py",
    "../_base_/schedules/stpro.py",
    "../_base_/runtime.py",
]

model = dict(
    trm=dict(
        clip_dim=64,
        word_dim=32,
        vocab_size=64,
        width=64,
        layers=1,
        dropout=0.0,
        max_width=0.45,
        center_clips=True,
    ),
    srm=dict(box_dim=192, word_dim=32, width=64, heads=4),
)
train_dataloader = dict(batch_size=32)
optim_wrapper = dict(optimizer=dict(lr=2e-3))
train_cfg = dict(
    phases=dict(trm=dict(epochs=2, warmup_steps=100), srm=dict(epochs=3, warmup_steps=50))
)
