_base_ = [
    "../_base_/datasets/custom_tubes.py",
    "../_base_/front_ends/stpro_lite.py",
    "../_base_/models/stpro_lite.py",
    "../_base_/schedules/stpro.py",
    "../_base_/runtime.py",
]

# Sized for some hundreds to a few thousand sentences, on a CPU.
model = dict(trm=dict(vocab_size=500, width=64, layers=1), srm=dict(width=256))
train_dataloader = dict(batch_size=32)
optim_wrapper = dict(optimizer=dict(lr=1e-3))
train_cfg = dict(
    phases=dict(trm=dict(epochs=3, warmup_steps=50), srm=dict(epochs=5, warmup_steps=50))
)
