import json

import pytest

from tests.samples import picture, write


def damaged(cli, *options):
    report = json.loads(cli("check", "d", "--json", *options).out)
    return report["splits"]["train"]["images"], [each["file"][2:] for each in report["problems"]]


@pytest.fixture
def whole():
    for stem in "ab":
        write(f"d/{stem}.txt", "0 .5 .5 .5 .5")
    return picture("d/a.jpg").read_bytes()


@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp"])
@pytest.mark.parametrize("kept", [0.5, 0.95])
def test_check_names_a_truncated_picture_and_does_not_count_it(cli, whole, suffix, kept):
    data = picture(f"d/b.{suffix}").read_bytes()
    write(f"d/b.{suffix}", data[: int(kept * len(data))])
    assert damaged(cli) == (1, [f"b.{suffix}"])


def test_bytes_after_a_jpeg_are_not_damage(cli, whole):
    write("d/b.jpg", whole + b"a phone's motion clip")
    assert damaged(cli) == (2, [])


def test_damage_inside_a_jpeg_is_found_by_decoding(cli, whole):
    table = whole.index(b"\xff\xc4") + 5
    write("d/b.jpg", whole[:table] + b"\xff" * 16 + whole[table + 16 :])
    assert damaged(cli, "--decode") == (1, ["b.jpg"])
