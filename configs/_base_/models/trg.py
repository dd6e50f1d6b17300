model = dict(
    type="TRG",
    trm=dict(
        type="TemporalReferral",
        clip_dim=1024,
        word_dim=300,
        vocab_size=2000,
        width=256,
        heads=4,
        layers=3,
        alpha=5.0,
        max_width=1.0,
        margins=(0.1, 0.15),
    ),
    srm=dict(type="SpatialReferral", box_dim=256, word_dim=300, width=512, samples=32),
)

pipeline = [
    dict(type="LoadClips", phase="trm"),
    dict(type="ResampleClips", count=32, phase="trm"),
    dict(type="LoadWords", phase="trm"),
    dict(type="LoadTubelets", phase="srm"),
    dict(type="LoadSubject", phase="srm"),
]
train_pipeline = [dict(type="HideWords", phase="trm")]
# Sentences are the only supervision: the training file's boxes and intervals are never read.
train_on_labels = False
