import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from caromlab.envs.errors import InputError
from caromlab.envs.files.documents import read_document
from caromlab.envs.files.text import decode_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff\0")))
@example("Ã©")
@example("+/v8 # coding: cp1252 é")
@example("\x01\x02×÷¤§±Ωж日本")  # noqa: RUF001
def test_unicode_is_never_misread(encoding, text):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text", ["é", "Søren;Ægir", "5 €", "“Zoë”", "3°±½", "1,2\n" * 9999 + "ß"], ids=len
)
def test_windows_1252_is_read_however_little_there_is_of_it(text):
    assert decode_text(text.encode("cp1252")) == text


def test_every_line_ending_becomes_a_line_feed():
    assert decode_text(b"a\r\nb\rc\n") == "a\nb\nc\n"


def test_what_is_no_text_is_refused():
    with pytest.raises(InputError, match="save it as UTF-8"):
        decode_text(bytes(range(256)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_json_reads_the_same_in_each_encoding(tmp_path, encoding):
    (tmp_path / "a.json").write_text('{"name": "grün"}', encoding)
    assert read_document(tmp_path / "a.json", "scene") == {"name": "grün"}
