data_root = "data/custom"
ann_files = dict(train="train.jsonl", val="val.jsonl", test="val.jsonl")
data_help = (
    'Each line of these files is a row such as {"query": "The dog runs.", "vid": "clip7"}, and '
    "videos/ holds clip7.mp4. Rows to be scored also need a tube."
)
# The detector looks for the head nouns of the training sentences.
vocabulary = "head_nouns"
