_base_ = ["taskweave_custom.py"]

model = dict(feedback="hd2mr")
