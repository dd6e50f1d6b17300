from pathlib import Path

from setuptools import find_namespace_packages, find_packages, setup


def requirements(name: str) -> list[str]:
    lines = Path("requirements", f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


# The wheel carries configs/ as mmground/configs, which is what "mmground::" names.
config_packages = ["mmground.configs"] + [
    f"mmground.configs.{name}"
    for name in find_namespace_packages("configs", exclude=["*__pycache__"])
]

setup(
    name="mmground",
    version="0.2.0",
    description="Find what a sentence describes in a video: when it happens, and who does it",
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=["mmground", "mmground.*"]) + config_packages,
    package_dir={"mmground": "mmground", "mmground.configs": "configs"},
    package_data={"mmground": ["**/*.txt"]},
    install_requires=requirements("runtime"),
    extras_require={"app": requirements("app"), "tests": requirements("tests")},
    entry_points={"console_scripts": ["mmground = mmground.cli:main"]},
)
