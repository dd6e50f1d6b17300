_base_ = [
    "../_base_/front_ends/stpro_lite.py",
    "../_base_/models/wgdino.py",
    "../_base_/runtime.py",
]
front_end = dict(clips=None, words=None)
