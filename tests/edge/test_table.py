import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.errors import HearsceneError
from edge.table import read_table, write_table

CELLS = st.text("ab1=+-@'\",;\t\n é园", max_size=8).map(str.strip)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.tuples(CELLS.filter(bool), CELLS), max_size=4))
def test_what_is_written_reads_back(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        write_table(file, ["file", "=note"], rows)
    table = read_table(path, ["file"])
    assert (table.header, table.rows) == (["file", "=note"], [list(row) for row in rows])


def test_formulas_are_defused_and_numbers_are_not():
    out = io.StringIO()
    write_table(out, ["a"], [["=1+1", "@x", " +x", "-x", "\t=x", -3.5, "-3.5", None, "x\r=y"]])
    assert out.getvalue() == "a\n'=1+1,'@x,' +x,'-x,'\t=x,-3.5,-3.5,,\"x\n=y\"\n"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def rows():
        yield ["new"]
        raise HearsceneError("stopped")

    write_table(tmp_path / "t.csv", ["a"], [["old"]])
    with pytest.raises(HearsceneError):
        write_table(tmp_path / "t.csv", ["a"], rows())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a\nold\n"]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *((name, ["café", "地铁", "парк", "🚌"]) for name in ("utf-8", "utf-8-sig", "utf-16")),
        ("cp1252", ["café"]),
        ("cp1252", ["Straße", "Büro", "forêt", "São Paulo", "cafés"]),
        ("gb18030", ["地铁", "公园", "餐厅", "机场"]),
    ],
)
def test_the_encodings_that_spreadsheets_save(tmp_path, encoding, words):
    text = "file,label\n" + "".join(f"audio/a{n}.wav,{word}\n" for n, word in enumerate(words))
    (tmp_path / "t.csv").write_text(text, encoding)
    assert read_table(tmp_path / "t.csv", ["file"]).column("label") == words


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label\na,bus\nb,c,park\n", "line 3: more cells"),
        ('file,label\na,"bus\nb,park\n', "line 2: .*quote must be closed"),
        ("a,bus\n", "no header row with a 'file' column"),
        ("file,label,Label\na,b,c\n", "two columns are called 'label'"),
    ],
)
def test_a_broken_table_says_where(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(HearsceneError, match=rf"t\.csv.*{message}"):
        read_table(tmp_path / "t.csv", ["file"]).column("label")
