# A control with the video blanked: what it gets right comes from the sentence and the duration.
_base_ = ["span_scorer_custom.py"]

pipeline = [dict(type="LoadClips"), dict(type="ZeroClips"), dict(type="LoadText")]
