_base_ = ["../cg_detr/cg_detr_charades.py", "../_base_/plugins/query_expansion.py"]
