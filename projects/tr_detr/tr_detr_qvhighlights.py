_base_ = ["mmground::qd_detr/qd_detr_qvhighlights.py"]

custom_imports = dict(imports=["tr_detr"])
model = dict(type="TRDETR")
