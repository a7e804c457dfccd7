import errno
import subprocess
import sys

import pytest

from acanet_core.files import atomic_path

# It writes a second file beside the one that it was given, as safetensors does.
WRITER = """
import sys
from pathlib import Path
from acanet_core.files import atomic_path
with atomic_path(Path(sys.argv[1])) as partial:
    partial.write_text("theirs")
    partial.with_name(".tmp1234").write_text("more")
    print(flush=True)
    input()
"""


def write(path, text):
    with atomic_path(path) as partial:
        partial.write_text(text)


def contents(folder):
    return {each.name: each.is_file() and each.read_text() for each in folder.iterdir()}


@pytest.fixture
def writer(tmp_path):
    """Another process, in the middle of replacing a.txt."""
    (tmp_path / "a.txt").write_text("old")
    command = [sys.executable, "-c", WRITER, tmp_path / "a.txt"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        yield process


def test_the_next_write_removes_what_a_killed_writer_left(tmp_path, writer):
    writer.kill()
    writer.wait()
    write(tmp_path / "b.txt", "ours")
    assert contents(tmp_path) == {"a.txt": "old", "b.txt": "ours"}


def test_a_live_writer_is_left_alone(tmp_path, writer):
    write(tmp_path / "a.txt", "ours")
    writer.communicate(b"\n")
    assert writer.returncode == 0 and contents(tmp_path) == {"a.txt": "theirs"}


def test_a_failed_write_keeps_the_old_file_and_names_it(tmp_path):
    write(tmp_path / "a.txt", "old")
    with pytest.raises(OSError, match=r"No space.*/a\.txt"), atomic_path(tmp_path / "a.txt"):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert contents(tmp_path) == {"a.txt": "old"}
    with pytest.raises(FileNotFoundError, match=r"absent/a\.txt"):
        write(tmp_path / "absent/a.txt", "new")


def test_the_longest_name_can_be_written(tmp_path):
    write(tmp_path / f"{'n' * 251}.txt", "new")
    assert list(contents(tmp_path).values()) == ["new"]
