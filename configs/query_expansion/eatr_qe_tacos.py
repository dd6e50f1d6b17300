_base_ = ["../eatr/eatr_tacos.py", "../_base_/plugins/query_expansion.py"]
