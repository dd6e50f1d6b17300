import pytest

from mmground.engine.options import parse_options
from mmground.errors import UserError


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("None", None),
        ("1e-4", 1e-4),
        ("1, 2", [1, 2]),
        ("[ (1, true), [] ]", [(1, True), []]),
        ("[red car, 'big  dog']", ["red car", "big  dog"]),
        ("my runs (2) old/a=1.pth", "my runs (2) old/a=1.pth"),
    ],
)
def test_values_keep_their_inner_spaces(typed, value):
    assert parse_options([f"a.b={typed}"]) == {"a.b": value}


def test_a_path_that_exists_is_not_a_list(tmp_path):
    path = tmp_path / "a, [b'"
    path.touch()
    assert parse_options([f"load_from={path}"]) == {"load_from": str(path)}


@pytest.mark.parametrize(("typed", "message"), [("a=[1,2", "brackets"), ("a", "KEY=VALUE")])
def test_a_slip_is_named(typed, message):
    with pytest.raises(UserError, match=message):
        parse_options([typed])
