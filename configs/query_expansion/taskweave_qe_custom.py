_base_ = ["../taskweave/taskweave_custom.py", "../_base_/plugins/query_expansion_small.py"]
