_base_ = ["hcstvg_v1.py"]

data_root = "data/hcstvg_v2"
# The test split has no public labels, so the paper reports on the validation split.
ann_files = dict(train="train_v2.json", val="val_v2.json", test="val_v2.json")
data_help = (
    "HC-STVG v2's annotation files and videos are linked from https://github.com/tzhhhh123/HC-STVG."
    " Unpack the videos anywhere under videos/."
)
