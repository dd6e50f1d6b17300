# Supplied detections, and features that need no download.
front_end = dict(
    detector=dict(
        type="MotDetections",
        folder="{data_root}/detections",
        frame_step=2,
        batch_size=64,
        encoder=dict(type="ColorHistogram", bands=3),
    ),
    camera=dict(type="CameraMotion"),
    tracker=dict(type="BoTSORT", high_score=0.5, new_track_score=0.6),
    clips=dict(type="ColorHistogram", clip_seconds=0.5, frames_per_clip=2),
    words=dict(type="GloVe", path="{data_root}/words.txt"),
    parser=dict(type="RuleParser"),
)
