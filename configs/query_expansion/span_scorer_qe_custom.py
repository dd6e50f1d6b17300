_base_ = ["../span_scorer/span_scorer_custom.py", "../_base_/plugins/query_expansion_small.py"]

plugin = dict(model=dict(temporal=dict(heads=2)))
