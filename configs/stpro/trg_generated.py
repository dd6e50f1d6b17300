_base_ = [
    "../_base_/datasets/generated.py",
    "../_base_/front_ends/generated.py",
    "../_base_/models/trg.py",
    "../_base_/schedules/trg.py",
    "../_base_/runtime.py",
]

model = dict(
    trm=dict(
        clip_dim=64, word_dim=32, vocab_size=64, width=64, layers=1, dropout=0.0, center_clips=True
    ),
    srm=dict(box_dim=192, word_dim=32, width=64, heads=4),
)
_base_.pipeline[1]["count"] = 20
train_dataloader = dict(batch_size=32)
optim_wrapper = dict(optimizer=dict(lr=2e-3))
train_cfg = dict(
    phases=dict(trm=dict(epochs=60, warmup_steps=200), srm=dict(epochs=15, warmup_steps=50))
)
