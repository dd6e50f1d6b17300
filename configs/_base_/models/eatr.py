_base_ = ["moment_detr.py"]

model = dict(type="EaTR", slot_rounds=3, event_weight=3)
