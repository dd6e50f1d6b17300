data_root = "data/vidstg"
ann_files = dict(
    train="train_annotations.json", val="val_annotations.json", test="test_annotations.json"
)
data_help = (
    "VidSTG's annotation files are in https://github.com/Guaranteer/VidSTG-Dataset. Its videos and "
    "boxes are VidOR's, from https://xdshang.github.io/docs/vidor.html: unpack the videos under "
    "videos/ and the box files under vidor/."
)
# VidOR's categories; one with two names, such as bus/truck, gives both.
vocabulary = [
    "adult", "aircraft", "antelope", "baby", "baby seat", "baby walker", "backpack", "ball", "bat",
    "bear", "bench", "bicycle", "bird", "bottle", "bread", "bus", "cake", "camel", "camera", "car",
    "cat", "cattle", "cellphone", "chair", "chicken", "child", "cow", "crab", "crocodile", "cup",
    "dish", "dog", "duck", "electric fan", "elephant", "faucet", "fish", "frisbee", "fruits",
    "goat", "guitar", "hamster", "handbag", "horse", "kangaroo", "laptop", "leopard", "lion",
    "microwave", "monitor", "motorcycle", "oven", "panda", "penguin", "piano", "pig", "rabbit",
    "racket", "rat", "refrigerator", "scooter", "screen", "sheep", "sink", "skateboard", "ski",
    "snake", "snowboard", "sofa", "squirrel", "stingray", "stool", "stop sign", "suitcase",
    "surfboard", "table", "tiger", "toilet", "toy", "traffic light", "train", "truck", "turtle",
    "vegetables", "watercraft",
]  # fmt: skip
