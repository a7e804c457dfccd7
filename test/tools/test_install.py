"""pip itself resolves the package's real requirements, against empty packages in a local index."""

import os
import runpy
import socket
import subprocess
import sys
import threading
import zipfile
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
JETPACKS = [
    {"torch": "2.3.0a0+ebedce2", "torchvision": "0.18.0a0+6043bc2"},
    {"torch": "2.5.0a0+872d972e41.nv24.8", "torchvision": "0.20.0a0+afc54f7"},
]
EVERYTHING = "acanet_ros[map,export,train,test]"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has builds to choose")


@pytest.fixture(scope="module")
def project():
    """The arguments of setup.py's call."""
    with patch("setuptools.setup") as setup:
        runpy.run_path(str(ROOT / "setup.py"))
    return setup.call_args.kwargs


def write_wheel(index, name, version, needs=(), extras=()):
    stem = f"{canonicalize_name(name).replace('-', '_')}-{version}"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata += [f"Provides-Extra: {each}" for each in extras]
    metadata += [f"Requires-Dist: {each}" for each in needs]
    folder = index / canonicalize_name(name)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(metadata))
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{stem}.dist-info/RECORD", "")
    (folder / "index.html").write_text(f'<!DOCTYPE html><a href="{path.name}">{path.name}</a>')
    return path


def requirements(project):
    """Each requirement, with its extra in its marker as in a wheel."""
    yield from (Requirement(line) for line in project["install_requires"] if line[0] != "#")
    for extra, lines in project["extras_require"].items():
        for line in lines:
            name, _, marker = line.partition(";")
            yield Requirement(f"{name}; extra == '{extra}'" + (marker and f" and ({marker})"))


@pytest.fixture(scope="module")
def pypi(project, tmp_path_factory):
    index, needs = tmp_path_factory.mktemp("pypi"), list(requirements(project))
    chain = {"timm": ["torch", "torchvision"], "torchvision": ["torch==9999"], "torch": ["cuda"]}
    for name in {each.name for each in needs} | {"cuda", *chain}:
        write_wheel(index, name, "9999", chain.get(name, ()))
    write_wheel(index, "acanet_ros", "1", needs, project["extras_require"])
    return index


@pytest.fixture
def cpu_index(tmp_path):
    write_wheel(tmp_path / "cpu", "torch", "9999+cpu")
    write_wheel(tmp_path / "cpu", "torchvision", "9999+cpu", ["torch==9999"])
    return (tmp_path / "cpu").as_uri()


class Machine:
    """A virtual environment that knows only the local index, and reports the given hardware."""

    def __init__(self, folder, pypi, processor="x86_64", kernel="6.8.0-generic"):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
        self.folder, self.bin = folder, folder / "venv/bin"
        self.packages = next(folder.glob("venv/lib/*/site-packages"))
        (self.packages / "pip").symlink_to(Path(find_spec("pip").origin).parent)
        (self.packages / "hardware.pth").write_text(
            f"import platform; platform.machine = lambda: {processor!r}; "
            f"platform.release = lambda: {kernel!r}\n"
        )
        self.environment = {
            "PATH": str(self.bin),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": pypi.as_uri(),
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        }

    def python(self, *arguments):
        command = [self.bin / "python", *arguments]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def install(self, cpu_index, *arguments):
        return self.python(ROOT / "tools/install.py", "--cpu-index", cpu_index, *arguments)

    def preinstall(self, versions):
        wheels = [write_wheel(self.folder / "own", *each) for each in versions.items()]
        assert self.python("-m", "pip", "install", *wheels).returncode == 0

    def versions(self):
        return {each.name: each.version for each in distributions(path=[str(self.packages)])}


@pytest.fixture
def laptop(tmp_path, pypi):
    return Machine(tmp_path, pypi)


@pytest.fixture
def jetson(tmp_path, pypi):
    return Machine(tmp_path, pypi, "aarch64", "5.15.148-tegra")


@pytest.mark.parametrize(
    ("gpu", "choice", "torch"),
    [
        (False, "auto", "9999+cpu"),
        (True, "auto", "9999"),
        (False, "cuda", "9999"),
        (True, "cpu", "9999+cpu"),
    ],
)
def test_cuda_is_installed_only_for_a_gpu_or_on_request(laptop, cpu_index, gpu, choice, torch):
    if gpu:
        (laptop.bin / "nvidia-smi").touch(0o755)
    assert laptop.install(cpu_index, "--torch", choice, "acanet_ros").returncode == 0
    versions = laptop.versions()
    assert versions["torch"] == versions["torchvision"] == torch
    assert ("cuda" in versions) == (torch == "9999") and "openvino" in versions


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"torch": "2.9.0+cu128", "torchvision": "0.24.0"}, ("2.9.0+cu128", "0.24.0")),
        ({"torch": "2.9.0+cpu"}, ("9999+cpu", "9999+cpu")),
    ],
    ids=["a pair is kept", "a CPU torch gets a CPU torchvision"],
)
def test_a_torch_that_is_already_there(laptop, cpu_index, before, after):
    laptop.preinstall(before)
    assert laptop.install(cpu_index, "acanet_ros").returncode == 0
    assert (laptop.versions()["torch"], laptop.versions()["torchvision"]) == after


def test_an_index_that_does_not_answer_is_asked_once(laptop):
    calls = []

    def hang_up(server):
        while (connection := server.accept()[0]).recv(4096):
            calls.append(connection.close())
        connection.close()

    with socket.create_server(("127.0.0.1", 0)) as server:
        thread = threading.Thread(target=hang_up, args=[server], daemon=True)
        thread.start()
        run = laptop.install(f"http://127.0.0.1:{server.getsockname()[1]}", "acanet_ros")
        socket.create_connection(server.getsockname()).close()
        thread.join()
    assert len(calls) == 1
    assert run.returncode == 0 and laptop.versions()["torch"] == "9999"
    assert "PyPI's build is installed" in run.stderr and "ERROR" not in run.stderr


def test_a_failure_of_pip_is_the_scripts(laptop, cpu_index):
    run = laptop.install(cpu_index, "--torch", "cuda", "acanet_ros>1")
    assert run.returncode == 1 and "No matching distribution" in run.stderr


@pytest.mark.parametrize("nvidias", JETPACKS)
def test_plain_pip_keeps_a_jetsons_torch_with_every_extra(jetson, nvidias):
    jetson.preinstall(nvidias)
    assert jetson.python("-m", "pip", "install", EVERYTHING).returncode == 0
    versions = jetson.versions()
    assert nvidias.items() <= versions.items()
    assert {"open3d", "onnxscript"} <= set(versions) and "openvino" not in versions


def test_a_jetsons_torch_survives_an_upgrade(jetson, cpu_index):
    jetson.preinstall(JETPACKS[1])
    assert jetson.install(cpu_index, "--upgrade", "-r", ROOT / "requirements.txt").returncode == 0
    assert JETPACKS[1].items() <= jetson.versions().items()


@pytest.mark.parametrize(
    ("nvidias", "cause"),
    [
        ({"torch": JETPACKS[1]["torch"]}, "Install a torchvision built for this Jetson's torch"),
        ({"torch": "2.1.0a0+41361538.nv23.6", "torchvision": "0.16.1"}, "conflicting dependencies"),
    ],
)
def test_what_would_replace_a_jetsons_torch_installs_nothing(jetson, cpu_index, nvidias, cause):
    jetson.preinstall(nvidias)
    run = jetson.install(cpu_index, EVERYTHING)
    assert run.returncode == 1 and cause in run.stderr
    assert jetson.versions() == nvidias


def test_no_library_has_an_upper_bound(project):
    bounds = [each.specifier for each in requirements(project) if not each.name.startswith("ros-")]
    assert {bound.operator for each in bounds for bound in each} == {">="}


@pytest.mark.parametrize(
    ("python", "kept", "refused"),
    [("3.10", "1.21.5", "1.24.0"), ("3.12", "1.26.4", "2.0.0"), ("3.14", "2.3.5", "3.0.0")],
    ids=["Humble", "Jazzy", "Lyrical"],
)
def test_the_constraints_keep_each_distributions_numpy(python, kept, refused):
    allowed = SpecifierSet()
    for line in (ROOT / "constraints-ros.txt").read_text().splitlines():
        if line.startswith("numpy"):
            constraint = Requirement(line)
            if constraint.marker.evaluate({"python_version": python}):
                allowed &= constraint.specifier
    assert kept in allowed and refused not in allowed
