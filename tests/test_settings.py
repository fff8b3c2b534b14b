import pytest

from lookonce.errors import LookonceError
from lookonce.settings import parse_seconds, parse_size


def test_durations_and_sizes():
    assert list(map(parse_seconds, [90, 1.5, "90s", "5m", "5 min", "1h30m"])) == [90, 1.5, 90, 300, 300, 5400]
    assert list(map(parse_size, [416, "640x352", (96, 64)])) == [(416, 416), (640, 352), (96, 64)]


@pytest.mark.parametrize("parse", [parse_seconds, parse_size])
@pytest.mark.parametrize("text", ["", "0", "-5", "soon", "nan"])
def test_nonsense_is_refused(parse, text):
    with pytest.raises(LookonceError, match="should be"):
        parse(text)
