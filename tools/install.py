"""Run `pip install` with the build of torch that suits this machine.

Other arguments go to pip, as in `python tools/install.py -e '.[map]'`.
"""

import argparse
import platform
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distributions
from pathlib import Path

CPU_INDEX = "https://download.pytorch.org/whl/cpu"
TORCH = ("torch", "torchvision")
PIP_INSTALL = (sys.executable, "-m", "pip", "install")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--torch",
        choices=("auto", "cpu", "cuda"),
        default="auto",
        help="The build to install if there is none yet. cuda is PyPI's, and auto takes it only "
        "where NVIDIA's desktop driver is installed",
    )
    parser.add_argument("--cpu-index", default=CPU_INDEX, help="A mirror of %(default)s")
    options, for_pip = parser.parse_known_args()
    if not for_pip:
        parser.error("name what to install, such as . or -r requirements.txt")

    installed = installed_torch()
    jetson = "tegra" in platform.release()
    if jetson and "torch" in installed:
        return install_around(installed, for_pip)
    if jetson:
        say("NVIDIA's torch is not in this environment, so the Jetson's GPU will not be used.")
    gpu = not jetson and shutil.which("nvidia-smi")
    wants_cpu = options.torch == "cpu" or (options.torch == "auto" and not gpu)
    if "torch" in installed:
        # PyPI's torchvision cannot be imported beside the CPU build of torch.
        wants_cpu = installed["torch"].endswith("+cpu") and "torchvision" not in installed
    if wants_cpu and sys.platform == "linux":  # Elsewhere, PyPI's build is the CPU build.
        install_cpu_torch(options.cpu_index)
    return pip_install(*for_pip)


def installed_torch() -> dict[str, str]:
    found = {name: next(iter(distributions(name=name)), None) for name in TORCH}
    return {name: each.version for name, each in found.items() if each}


def install_around(installed: dict[str, str], for_pip: list[str]) -> int:
    """Hold torch and torchvision as they are: pip must fail rather than replace either."""
    if "torchvision" not in installed:
        say(
            "Install a torchvision built for this Jetson's torch first. PyPI's would replace "
            f"torch {installed['torch']} with one that cannot use the GPU."
        )
        return 1
    with tempfile.TemporaryDirectory() as folder:
        pins = Path(folder, "constraints.txt")
        pins.write_text("".join(f"{name}=={version}\n" for name, version in installed.items()))
        return pip_install("--constraint", str(pins), *for_pip)


def install_cpu_torch(index: str) -> None:
    """One attempt, and for these two packages alone: what they depend on comes from PyPI."""
    say(f"Looking for the CPU build of torch at {index}")
    once = ("--retries", "0", "--timeout", "10", "--disable-pip-version-check")
    command = [*PIP_INSTALL, *once, "--upgrade", "--no-deps", "--index-url", index, *TORCH]
    if subprocess.run(command, stderr=subprocess.DEVNULL).returncode:
        say("It cannot be had from there, so PyPI's build is installed, with about 5 GB of CUDA.")


def pip_install(*arguments: str) -> int:
    return subprocess.run([*PIP_INSTALL, *arguments]).returncode


def say(message: str) -> None:
    print(message, file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
