_base_ = ["../taskweave/taskweave_qvhighlights.py", "../_base_/plugins/query_expansion.py"]
