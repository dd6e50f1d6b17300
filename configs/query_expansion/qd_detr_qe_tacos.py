_base_ = ["../qd_detr/qd_detr_tacos.py", "../_base_/plugins/query_expansion.py"]
