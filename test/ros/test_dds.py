import os
import threading
import xml.etree.ElementTree as ElementTree

import pytest

from acanet_ros import dds
from acanet_ros.dds import PROFILE, PROFILE_VARIABLES, allow_large_messages, shared_memory_turn


def test_our_profile_never_replaces_the_users(monkeypatch):
    monkeypatch.delenv(PROFILE_VARIABLES[1], raising=False)
    monkeypatch.setenv(PROFILE_VARIABLES[0], "mine.xml")
    allow_large_messages()
    assert [os.environ.get(name) for name in PROFILE_VARIABLES] == ["mine.xml", None]


def test_our_profile_adds_only_shared_memory():
    profile = ElementTree.parse(PROFILE)
    assert [each.text for each in profile.iterfind(".//{*}type")] == ["SHM"]
    assert profile.find(".//{*}useBuiltinTransports") is None


def test_a_node_counts_the_room_only_after_the_one_before_has_taken_its_own(monkeypatch, tmp_path):
    monkeypatch.setattr(dds, "SHARED_MEMORY", tmp_path)
    seen = []

    def second_node():
        with shared_memory_turn():
            seen.extend(each.name for each in tmp_path.iterdir())

    with shared_memory_turn():
        (second := threading.Thread(target=second_node)).start()
        second.join(0.2)
        (tmp_path / "segment").touch()
    second.join()
    assert seen == ["segment"]


@pytest.mark.parametrize(
    ("middleware", "advice"),
    [
        ("rmw_fastrtps_cpp", "fastdds.xml"),
        ("rmw_cyclonedds_cpp", "rmem_max"),
        ("rmw_zenoh_cpp", "shared_memory"),
        ("rmw_connextdds", "compressed"),
    ],
)
def test_the_advice_on_lost_images_fits_the_middleware(middleware, advice):
    assert advice in dds.large_message_advice(middleware)
