model = dict(
    type="MomentDETR",
    clip_width=2816,  # CLIP's 512 and SlowFast's 2,304.
    token_width=512,
    width=256,
    heads=8,
    ffn_width=1024,
    encoder_layers=2,
    decoder_layers=2,
    queries=10,
    dropout=0.1,
    input_dropout=0.5,
    set_loss=dict(span_weight=10, giou_weight=1, label_weight=4, background_weight=0.1),
    saliency_weight=1,
    saliency_margin=0.2,
    round_to_clips=True,
    nms_iou=None,
)

pipeline = [dict(type="LoadClips"), dict(type="LoadText")]
train_pipeline = [dict(type="WindowLabels"), dict(type="SaliencyLabels")]
