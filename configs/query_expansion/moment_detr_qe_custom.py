_base_ = ["../moment_detr/moment_detr_custom.py", "../_base_/plugins/query_expansion_small.py"]
