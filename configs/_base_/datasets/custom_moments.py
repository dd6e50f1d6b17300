data_root = "data/custom"
ann_files = dict(train="train.jsonl", val="val.jsonl", test="val.jsonl")
data_help = (
    'Each line of these files is a row such as {"query": "The door opens.", "vid": "clip7", '
    '"relevant_windows": [[2.0, 6.5]]}. Beside them goes videos/clip7.mp4, or '
    "features/<name>/clip7.npz with one row of 'features' a second."
)
# Used where they exist; otherwise the front end reads the videos.
stored_features = dict(clips=dict(sources=["{data_root}/features/*"], clip_seconds=1))
