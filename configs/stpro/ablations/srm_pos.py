# Tables 3 and 4: SRM on the subject phrase, with whole tubelets.
_base_ = ["../trg_hcstvg_v1.py"]

model = dict(trm=None)
front_end = dict(clips=None)
pipeline = [dict(type="LoadTubelets"), dict(type="LoadSubject")]
train_pipeline = []
train_cfg = dict(phases=dict(trm=None, srm=dict(hooks=[dict(type="CongestionCurriculum")])))
