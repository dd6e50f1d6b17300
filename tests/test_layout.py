import ast
import re
import subprocess
import sys
from pathlib import Path

import mmground

PACKAGE = Path(mmground.__file__).parent
LAYERS = re.findall(
    r"\w+",
    "errors progress upstream registry structures io extractors datasets models engine evaluation "
    "visualization apis demo cli __main__ __init__",
)


def layers_imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("mmground."):
            yield node.module.split(".")[1]


def test_imports_point_one_way():
    wrong = [
        (str(path.relative_to(PACKAGE)), layer)
        for path in PACKAGE.rglob("*.py")
        for layer in layers_imported(path)
        if LAYERS.index(layer) > LAYERS.index(Path(path.relative_to(PACKAGE).parts[0]).stem)
    ]
    assert not wrong


def test_score_and_check_start_without_torch():
    program = (
        "import sys, mmground.cli, mmground.apis.score, mmground.apis.check;"
        "print([name for name in ('torch', 'mmengine') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
