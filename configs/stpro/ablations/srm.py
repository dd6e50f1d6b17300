# Table 3: SRM on the whole sentence.
_base_ = ["srm_pos.py"]

pipeline = [dict(type="LoadTubelets"), dict(type="LoadSubject", whole_sentence=True)]
