_base_ = ["../qd_detr/qd_detr_charades.py", "../_base_/plugins/query_expansion.py"]
