_base_ = [
    "../_base_/datasets/hcstvg_v2.py",
    "../_base_/front_ends/stpro.py",
    "../_base_/models/wgdino.py",
    "../_base_/runtime.py",
]

vocabulary = None  # The detector is prompted with each sentence.
front_end = dict(clips=None, words=None, parser=None)
