model = dict(type="WGDINO")
pipeline = [dict(type="LoadTubelets")]
