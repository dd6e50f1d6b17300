_base_ = ["../moment_detr/moment_detr_tacos.py", "../_base_/plugins/query_expansion.py"]
