_base_ = ["../taskweave/taskweave_tacos.py", "../_base_/plugins/query_expansion.py"]
