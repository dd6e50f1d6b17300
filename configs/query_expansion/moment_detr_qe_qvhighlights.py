_base_ = ["../moment_detr/moment_detr_qvhighlights.py", "../_base_/plugins/query_expansion.py"]
