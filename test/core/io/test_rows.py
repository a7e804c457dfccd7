import pytest

from acanet_core import AcanetError
from acanet_core.io.rows import finite, read_rows


def read(tmp_path, text, name="list.txt"):
    (tmp_path / name).write_text(text, "utf-8")
    columns = "rgb_path depth_path focal_px"
    return read_rows(tmp_path / name, columns, lambda *words: (*words[:2], finite(words[2])))


@pytest.mark.parametrize("name", ["list.txt", "list.csv"])
@pytest.mark.parametrize(
    "text",
    [
        "a.png\t b.png\u00a0518.86 ",
        "a.png, b.png, 518.86,\n,,,\n",
        "a.png;b.png;518,86",
        'rgb,depth,focal\n"a.png","b.png","518.86"',
    ],
)
def test_a_table_as_a_spreadsheet_saves_it(tmp_path, text, name):
    assert read(tmp_path, text, name) == [("a.png", "b.png", 518.86)]


@pytest.mark.parametrize(
    ("text", "rgb"),
    [
        ('"my room/a.png" b.png 5', "my room/a.png"),
        ("my room/a.png\tb.png\t5", "my room/a.png"),
        ("room#1,2,3/a.png b.png 5 # the first", "room#1,2,3/a.png"),
    ],
)
def test_a_path_may_hold_separators(tmp_path, text, rgb):
    assert read(tmp_path, text) == [(rgb, "b.png", 5)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("depth rgb focal\nb.png a.png 5", "1: the columns must be in the order"),
        ("a.png b.png 1,234", "1: 1,234 may have a decimal or a thousands comma"),
        ("a.png b.png 5\na.png b.png nan", "2: nan is not a finite number"),
    ],
)
def test_what_is_ambiguous_is_refused_by_its_line(tmp_path, text, cause):
    with pytest.raises(AcanetError, match=f"list.txt:{cause}"):
        read(tmp_path, text)
