_base_ = ["stpro.py"]

# X-CLIP's frames and sentences share a space, so TRM can start from their similarity.
model = dict(
    trm=dict(clip_dim=512, word_dim=512, max_width=0.45, center_clips=True, similarity_weight=6.0),
    srm=dict(box_dim=512, word_dim=512, confidence_weight=1.0),
)
pipeline = [dict(type="LoadSentence", phase="trm"), *_base_.pipeline]
