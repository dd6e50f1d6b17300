_base_ = ["trg.py"]

train_cfg = dict(
    phases=dict(
        trm=dict(stages=4, epochs=50, hooks=[dict(type="SubActionCurriculum")]),
        srm=dict(stages=5),
    )
)
