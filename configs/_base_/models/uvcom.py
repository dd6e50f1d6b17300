_base_ = ["moment_detr.py"]

model = dict(
    type="UVCOM",
    encoder_layers=3,
    decoder_layers=3,
    queries=30,
    clip_centres=30,
    word_centres=5,
    rounds=5,
    head_width=1024,
    alignment_weight=1,
)
