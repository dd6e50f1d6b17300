_base_ = ["moment_detr.py"]

model = dict(
    type="CGDETR",
    encoder_layers=3,
    decoder_layers=3,
    cross_layers=2,
    dummy_layers=2,
    sentence_layers=1,
    moment_layers=1,
    dummies=45,
    prompts=10,
    chosen_prompts=2,
    attention_weight=1,
    alignment_weight=1,
    distill_weight=1,
)
