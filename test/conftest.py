import os
import random
from pathlib import Path

import pytest
from hypothesis import settings

from acanet_core import DepthEstimator
from acanet_core.demo.scene import load_demo
from acanet_ros.dds import stay_on_loopback

# Before any ROS library loads: loopback only, in a domain of this run's own.
stay_on_loopback()
os.environ["ROS_DOMAIN_ID"] = str(random.randrange(30, 100))
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")])
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# What no package registry has. With ACANET_STRICT_SKIPS set, any other skip is a failure.
UNOBTAINABLE = ("launch_ros", "tf2_ros", "sensor_msgs_py", "CUDA", "bf16")


def pytest_configure(config):
    os.environ["PYTHONWARNINGS"] = ",".join(config.getini("filterwarnings"))


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    reasons = [report.longrepr[2] for report in reporter.stats.get("skipped", [])]
    avoidable = [each for each in reasons if not any(word in each for word in UNOBTAINABLE)]
    if avoidable and os.environ.get("ACANET_STRICT_SKIPS"):
        reporter.write_line(f"\nthese skips could have run: {avoidable}", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def own_folders(tmp_path_factory):
    os.environ.setdefault("ACANET_CACHE", str(tmp_path_factory.mktemp("cache")))
    os.environ["ROS_HOME"] = str(tmp_path_factory.mktemp("ros"))


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("ACANET_DATA"):
        pytest.skip("ACANET_DATA is not set")
    return Path(os.environ["ACANET_DATA"])


@pytest.fixture(scope="session")
def demo():
    return load_demo()


@pytest.fixture(scope="session")
def estimator():
    return DepthEstimator(quality="fast", device="cpu")


@pytest.fixture(scope="session")
def result(estimator, demo):
    return estimator(demo.rgb, demo.camera)
