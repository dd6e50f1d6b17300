train_dataloader = dict(batch_size=128, sampler=dict(type="TrainSampler"))
optim_wrapper = dict(
    optimizer=dict(type="Adam", lr=4e-4, fused=True), clip_grad=dict(max_norm=10, foreach=True)
)
train_cfg = dict(
    type="StagedTrainLoop",
    val_interval=10,
    phases=dict(
        trm=dict(stages=1, epochs=50, warmup_steps=400),
        srm=dict(
            stages=1,
            epochs=50,
            warmup_steps=400,
            hooks=[dict(type="CutTubelets"), dict(type="CongestionCurriculum")],
        ),
    ),
)
