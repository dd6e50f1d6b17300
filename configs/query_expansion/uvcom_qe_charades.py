_base_ = ["../uvcom/uvcom_charades.py", "../_base_/plugins/query_expansion.py"]
