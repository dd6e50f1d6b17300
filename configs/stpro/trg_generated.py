_base_ = ["stpro_generated.py"]

pipeline = _base_.pipeline[:-1]  # No soft-label filter.
# About as many steps as the curricula take.
train_cfg = dict(
    phases=dict(trm=dict(stages=1, epochs=34, hooks=[]), srm=dict(stages=1, epochs=11))
)
