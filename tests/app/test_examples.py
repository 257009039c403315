"""The app carries its own examples, since an installed package has no examples folder."""

from support import EXAMPLES, ROOT


def test_they_are_copies_of_the_manuals():
    carried = list((ROOT / "src" / "bayeswood" / "app" / "examples").iterdir())
    assert carried
    for path in carried:
        assert path.read_bytes() == (EXAMPLES / path.name).read_bytes(), path.name
