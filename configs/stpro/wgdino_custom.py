_base_ = [
    "../_base_/datasets/custom_tubes.py",
    "../_base_/front_ends/stpro_lite.py",
    "../_base_/models/wgdino.py",
    "../_base_/runtime.py",
]

vocabulary = None  # The detector is prompted with each sentence.
front_end = dict(clips=None, text=None, words=None, parser=None)
