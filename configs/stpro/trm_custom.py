_base_ = [
    "../_base_/datasets/custom_moments.py",
    "../_base_/front_ends/xclip.py",
    "../_base_/schedules/trg.py",
    "../_base_/runtime.py",
]

front_end = dict(words=dict(type="TokenEmbeddings"))
model = dict(
    type="TRG",
    trm=dict(
        type="TemporalReferral",
        clip_dim=512,
        word_dim=512,
        vocab_size=500,
        width=64,
        layers=1,
        alpha=5.5,
        max_width=0.4,
        center_clips=True,
        similarity_weight=6.0,
    ),
)
pipeline = [
    dict(type="LoadClips"),
    dict(type="ResampleClips", count=32),
    dict(type="LoadWords"),
    dict(type="LoadSentence"),
]
train_pipeline = [dict(type="HideWords")]
train_on_labels = False

train_dataloader = dict(batch_size=64)
optim_wrapper = dict(optimizer=dict(lr=2e-3))
train_cfg = dict(val_interval=5, phases=dict(trm=dict(epochs=10, warmup_steps=50), srm=None))
