_base_ = ["../taskweave/taskweave_charades.py", "../_base_/plugins/query_expansion.py"]
