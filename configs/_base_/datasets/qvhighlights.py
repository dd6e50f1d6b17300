data_root = "data/qvhighlights"
# For a submission, set ann_files.test to highlight_test_release.jsonl, which has no labels.
ann_files = dict(
    train="highlight_train_release.jsonl",
    val="highlight_val_release.jsonl",
    test="highlight_val_release.jsonl",
)
data_help = (
    "https://github.com/line/lighthouse has the annotation files in data/qvhighlight/, and "
    "links to the features. Put its clip, slowfast and clip_text folders under features/."
)
stored_features = dict(
    clips=dict(
        sources=["{data_root}/features/clip", "{data_root}/features/slowfast"], clip_seconds=2
    ),
    text=dict(folder="{data_root}/features/clip_text"),
)
