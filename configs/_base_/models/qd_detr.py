_base_ = ["moment_detr.py"]

model = dict(type="QDDETR")
