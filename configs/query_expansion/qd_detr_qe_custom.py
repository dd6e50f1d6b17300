_base_ = ["../qd_detr/qd_detr_custom.py", "../_base_/plugins/query_expansion_small.py"]
