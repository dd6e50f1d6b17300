data_root = "work_dirs/demo/data"
ann_files = dict(train="train.json", val="val.json", test="test.json")
data_help = "'make demo' or 'python -m mmground.demo' draws this data set."
vocabulary = ["man", "woman", "child"]
