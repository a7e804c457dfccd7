import pytest

from acanet_core.cli.main import main


@pytest.fixture
def acanet(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder, and return what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        main([*map(str, arguments), "--quality", "fast"])
        return capsys.readouterr().out

    return run
