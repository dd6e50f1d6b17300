data_root = "data/tacos"
# As in Lighthouse, the test split also chooses the best checkpoint.
ann_files = dict(
    train="tacos_train_release.jsonl",
    val="tacos_test_release.jsonl",
    test="tacos_test_release.jsonl",
)
data_help = (
    "https://github.com/line/lighthouse has the annotation files in data/tacos/, and "
    "links to the features. Put its clip, slowfast and clip_text folders under features/."
)
stored_features = dict(
    clips=dict(
        sources=["{data_root}/features/clip", "{data_root}/features/slowfast"], clip_seconds=2
    ),
    text=dict(folder="{data_root}/features/clip_text"),
)
