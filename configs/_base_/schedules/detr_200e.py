train_dataloader = dict(batch_size=32, sampler=dict(type="TrainSampler", bucket_batches=8))
optim_wrapper = dict(
    optimizer=dict(type="AdamW", lr=1e-4, weight_decay=1e-4, fused=True),
    clip_grad=dict(max_norm=0.1, foreach=True),
)
train_cfg = dict(type="EpochTrainLoop", max_epochs=200, val_interval=1)
