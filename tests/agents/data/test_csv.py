import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from caromlab.agents.data import csv_reader
from caromlab.agents.data.csv_reader import Column, read_csv
from caromlab.agents.data.csv_writer import write_csv
from caromlab.envs.errors import InputError

COLUMNS = [Column("person"), Column("rt_ms", ("rt",), numeric=True)]


def read(folder, content):
    (folder / "a.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_csv(folder / "a.csv", COLUMNS)


@pytest.mark.parametrize(
    "content",
    [
        "person,rt_ms\n007,1234.5\nb,2\n",
        "\ufeffperson,rt_ms\r\n007,1234.5\r\nb,2",
        "person,rt_ms\r007,1234.5\rb,2\r",
        "sep=;\nperson;rt_ms\n007;1234,5\nb;2\n",
        "person;rt_ms\n007;1.234,5\nb;2\n",
        "person;rt_ms\n007;1\u00a0234,5\nb;2\n",
        'person,rt_ms\n007,"1,234.50"\nb,2\n',
        "person\trt_ms\n007\t1.2345E+03\nb\t2\n",
        'Pilot "one,,\n,,\n\nRT (ms),note, Person \n1234.5,"x, y", 007\n,,\n\n2,,b,\n',
        "person,rt\n007,1234.5\nperson,rt\nb,2\n",
        "person;rt;note\r\n007;1234,5;müde\r\nb;2;\r\n".encode("cp1252"),
        "person\trt\r\n007\t1234.5\r\nb\t2\r\n".encode("utf-16"),
        'person,note,rt\n007,a 19" CRT,1234.5\nb,a 32" LCD,2\n',
        'person,note,rt\n"007","two\nlines, ""so""",1234.5\nb,5\'9",2\n',
        'person,note,rt\n007, "so, so" ,1234.5\nb,"fine" she said,2\n',
    ],
)
def test_a_file_as_a_spreadsheet_saves_it_reads_like_the_clean_one(tmp_path, content):
    sheet = read(tmp_path, content)
    assert sheet.labels("person")[0] == ["007", "b"]
    assert sheet.numbers("rt_ms").tolist() == [1234.5, 2]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", r"lacks these columns: person, rt_ms \(or rt\)"),
        ("person,time\na,1\n", r"lacks these columns: rt_ms \(or rt\)$"),
        ("person,rt\n", "no rows"),
        ("person,rt,RT\na,1,2\n", "two columns are called rt"),
        ("title\nperson,rt\n\na,1\nb,slow\n", "line 5: rt is slow, which is not a number"),
        ("person;rt\na;1.234\nb;987\n", "line 2: rt is 1.234, which could be decimals or thou"),
        ('person,rt\na,"1,234"\n', "could be decimals or thousands"),
        ("person;rt\na;1.5\nb;2,5\n", "line 3: rt is 2,5, which is not a number"),
        ("person,rt\na,1,5\n", "line 2: more cells than the header's 2"),
        ('person,rt\n"a,1\nb,2\n', "line 2: a quotation mark is not closed"),
        (b"person,rt\n\x81\x8d,1\n", "save it as UTF-8"),
        pytest.param("x," * 3000, "more than 2000 columns", id="wide"),
        pytest.param("x" * 200_000, "too long to be a title or a header", id="long"),
        ("\0" * 9, "lacks these columns"),
    ],
)
def test_an_unclear_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"a.csv.*{cause}"):
        read(tmp_path, content)


def test_another_cell_settles_what_a_comma_means(tmp_path):
    assert read(tmp_path, "person;rt\na;1,234\nb;0,5\n").numbers("rt_ms").tolist() == [1.234, 0.5]


@pytest.mark.parametrize("row", ["a;2,125", "a;2.125", 'a,"2,125"', "a\t2,125"])
def test_three_decimals_of_a_second_are_not_thousands(tmp_path, row):
    (tmp_path / "a.csv").write_text(f"person{row[1]}rt_s\n{row}\n")
    columns = [Column("person"), Column("rt_s", numeric=True, seconds=True)]
    assert read_csv(tmp_path / "a.csv", columns).numbers("rt_s").tolist() == [2.125]


def test_a_quotation_mark_within_a_cell_stays_text(tmp_path):
    assert read(tmp_path, 'person,rt\na"b,1\nc",2\n').labels("person")[0] == ['a"b', 'c"']


def test_missing_numbers_are_nan(tmp_path):
    assert np.isnan(read(tmp_path, "person,rt\na,\nb,NA\nc,#N/A\nd,.\n").numbers("rt_ms")).all()


def test_a_file_past_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_reader, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="larger than"):
        read(tmp_path, "person,rt\na,1\n")


def test_formulas_are_written_as_text_and_numbers_as_numbers(tmp_path):
    write_csv(tmp_path / "new" / "a.csv", {"=id": ["=1+1", "@x", "a-b"], "x": [-1.5, np.nan, 2]})
    write_csv(tmp_path / "new" / "a.csv", {"=id": [" -3"], "x": [0.0]}, append=True)
    with (tmp_path / "new" / "a.csv").open(newline="") as file:
        rows = list(csv.reader(file))
    assert rows == [["'=id", "x"], ["'=1+1", "-1.5"], ["'@x", ""], ["a-b", "2.0"], ["' -3", "0.0"]]


@given(st.text("'=+-@,;\"é\n a", min_size=1).filter(lambda text: text == text.strip()))
def test_what_is_written_reads_back_the_same(tmp_path_factory, person):
    file = tmp_path_factory.getbasetemp() / "round_trip.csv"
    write_csv(file, {"person": [person], "rt_ms": [1.234]})
    sheet = read_csv(file, COLUMNS)
    assert (sheet.labels("person")[0], sheet.numbers("rt_ms")[0]) == ([person], 1.234)
