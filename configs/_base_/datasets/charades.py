data_root = "data/charades"
# As in Lighthouse, the test split also chooses the best checkpoint.
ann_files = dict(
    train="charades_train_release.jsonl",
    val="charades_test_release.jsonl",
    test="charades_test_release.jsonl",
)
data_help = (
    "https://github.com/line/lighthouse has the annotation files in data/charades/, and "
    "links to the features. Put its clip, slowfast and clip_text folders under features/."
)
stored_features = dict(
    clips=dict(
        sources=["{data_root}/features/clip", "{data_root}/features/slowfast"], clip_seconds=1
    ),
    text=dict(folder="{data_root}/features/clip_text"),
)
