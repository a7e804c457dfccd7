"""The wheel that pip builds from the sources, used away from them."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    made_here = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "runs")
    shutil.copytree(ROOT, folder / "source", ignore=made_here)
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir"]
    command = [sys.executable, "-m", "pip", "wheel", "--quiet", *offline, "./source"]
    subprocess.run(command, cwd=folder, env={**os.environ, "PYTHONWARNINGS": ""}, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "installed")
    return folder / "installed"


def test_every_top_level_name_is_ours(installed):
    assert [each.name for each in installed.iterdir() if not each.name.startswith("acanet")] == []


@pytest.mark.parametrize("package", ["acanet_core", "acanet_ros", "acanet_training"])
def test_no_file_of_a_package_is_left_out(installed, package):
    def files(folder):
        paths = (each.relative_to(folder) for each in folder.rglob("*") if each.is_file())
        return {each for each in paths if "__pycache__" not in each.parts}

    source = ROOT / ("training" if package == "acanet_training" else package)
    assert files(installed / package) == files(source)
