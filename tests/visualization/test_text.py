from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as st

from mmground.visualization import text
from mmground.visualization.text import font, font_for, one_line, wrap


def test_lines_break_between_words_and_a_cut_is_marked():
    width = round(font(18).getlength("the woman in")) + 1
    sentence = "the woman in red\nopens\ta door"
    assert wrap(sentence, font(18), width, 6) == ["the woman in", "red opens a", "door"]
    assert wrap(sentence + " " + sentence, font(18), width, 2)[-1].endswith("…")
    assert len(wrap("a" * 10**7, font(18), width, 3)) == 3


@given(st.text(st.characters(), max_size=80))
@example("<b>$x^2$</b> \\n {0} %s \x00 \udc80 穿红衣服的男人 الرجل 😀")
def test_any_text_fits_and_loses_no_letter(sentence):
    lines = wrap(sentence, font(18), 200, 99)
    assert all(font(18).getlength(line) <= 200 for line in lines)
    assert "".join(lines).replace(" ", "") == one_line(sentence).replace(" ", "")


def test_letters_that_dejavu_lacks_come_from_another_font(tmp_path, monkeypatch):
    ours = str(font(18).path)
    stix = str(Path(ours).with_name("STIXGeneral.ttf"))
    (tmp_path / "broken.ttf").write_text("not a font")
    monkeypatch.setattr(text, "_font_files", lambda: [ours, str(tmp_path / "broken.ttf"), stix])
    assert str(font_for("a man in 𝐫𝐞𝐝", 18).path) == stix
    assert str(font_for("Мужчина é", 18).path) == str(font_for("男人", 18).path) == ours
