_base_ = ["../cg_detr/cg_detr_custom.py", "../_base_/plugins/query_expansion_small.py"]
