_base_ = ["taskweave_qvhighlights.py"]

model = dict(feedback="hd2mr")
