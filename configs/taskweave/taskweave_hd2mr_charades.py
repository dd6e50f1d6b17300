_base_ = ["taskweave_charades.py"]

model = dict(feedback="hd2mr")
