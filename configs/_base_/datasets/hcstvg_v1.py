data_root = "data/hcstvg_v1"
ann_files = dict(train="train.json", val="test.json", test="test.json")
data_help = (
    "HC-STVG v1's annotation files and videos are linked from https://github.com/tzhhhh123/HC-STVG."
    " Unpack the videos anywhere under videos/."
)
vocabulary = ["person", "man", "woman", "boy", "girl", "child"]
