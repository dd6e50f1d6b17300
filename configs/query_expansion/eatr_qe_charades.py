_base_ = ["../eatr/eatr_charades.py", "../_base_/plugins/query_expansion.py"]
