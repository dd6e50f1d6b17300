_base_ = ["../uvcom/uvcom_tacos.py", "../_base_/plugins/query_expansion.py"]
