_base_ = ["../qd_detr/qd_detr_qvhighlights.py", "../_base_/plugins/query_expansion.py"]
