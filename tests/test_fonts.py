import pytest

from lookonce import fonts


@pytest.mark.parametrize("name", ["кошка", "猫犬", "고양이"])
def test_each_letter_of_a_name_has_its_own_shape_where_the_system_has_a_font(name):
    if not any(fonts._covers(font, name) for font in fonts._system_fonts(20)):
        pytest.skip("the system has no font for it")
    font = fonts.font_for(name, 20)
    assert len({bytes(font.getmask(letter)) for letter in name}) == len(set(name))
