# Small models that download by themselves. OWL-ViT's scores are low, and the tracker's match them.
front_end = dict(
    detector=dict(type="OwlViT", frame_step=5, threshold=0.02),
    camera=dict(type="CameraMotion"),
    tracker=dict(type="BoTSORT", high_score=0.05, low_score=0.02, new_track_score=0.05),
    clips=dict(type="XCLIPEncoder", clip_seconds=0.5),
    text=dict(type="CLIPTextEncoder"),
    words=dict(type="TokenEmbeddings"),
    parser=dict(type="RuleParser"),
)
