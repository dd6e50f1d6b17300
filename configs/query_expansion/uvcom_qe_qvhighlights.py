_base_ = ["../uvcom/uvcom_qvhighlights.py", "../_base_/plugins/query_expansion.py"]
