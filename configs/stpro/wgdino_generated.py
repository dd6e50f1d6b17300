_base_ = [
    "../_base_/datasets/generated.py",
    "../_base_/front_ends/generated.py",
    "../_base_/models/wgdino.py",
    "../_base_/runtime.py",
]
