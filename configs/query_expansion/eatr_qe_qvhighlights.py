_base_ = ["../eatr/eatr_qvhighlights.py", "../_base_/plugins/query_expansion.py"]
