_base_ = ["../uvcom/uvcom_custom.py", "../_base_/plugins/query_expansion_small.py"]
