_base_ = ["../eatr/eatr_custom.py", "../_base_/plugins/query_expansion_small.py"]
