_base_ = ["../span_scorer/span_scorer_custom.py", "../_base_/plugins/query_expansion_small.py"]

# The span scorer averages its words, so joined descriptions would only dilute the query.
plugin = dict(model=dict(temporal=dict(heads=2), join_texts=False))
