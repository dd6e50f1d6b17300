_base_ = ["taskweave_tacos.py"]

model = dict(feedback="hd2mr")
