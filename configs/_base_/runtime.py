randomness = dict(seed=0)

# Training stops if more than this share of its rows cannot be used.
max_unusable_share = 0.05

val_dataloader = dict(batch_size=64, sampler=dict(type="EvalSampler"))
test_dataloader = dict(batch_size=64, sampler=dict(type="EvalSampler"))
metric = dict(type="GroundingMetric")

default_hooks = dict(
    runtime_info=dict(type="RuntimeInfoHook", interval=50),
    logger=dict(type="LoggerHook", interval=50),
    checkpoint=dict(type="CheckpointHook", interval=1, max_keep_ckpts=3, save_best=None),
)
log_processor = dict(window_size=1)

# Add dict(type="TensorboardVisBackend") or dict(type="WandbVisBackend") for training curves.
visualizer = dict(type="Visualizer", vis_backends=[dict(type="LocalVisBackend")])
