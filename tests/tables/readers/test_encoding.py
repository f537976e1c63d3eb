import pytest

from datavet.db.database import database
from datavet.errors import InputError
from datavet.tables.cells import Dialect
from datavet.tables.reader import read_cells
from tests.support.tables import Read, saved

JAPANESE = ["札幌の工場", "名古屋支店", "ひかり商事", "コーヒー豆"]
RUSSIAN = ["Пермь", "Ростов-на-Дону", "Старый Оскол"]


def table(words, repeats=30):
    return "n,word\n" + "".join(f"{n},{word}\n" for n, word in enumerate(words * repeats))


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp932", JAPANESE),
        ("euc_jp", JAPANESE),
        ("cp949", ["대전광역시", "제주 공장", "수원"]),
        ("cp950", ["新竹科學園區", "花蓮縣", "九時～五時"]),
        ("cp1251", RUSSIAN),
        ("koi8-r", RUSSIAN),
        ("gb18030", ["男", "女"]),
        ("gb18030", ["销售部", "iPhone手机", "已完成"]),
        *(("cp1252", [word]) for word in ("Bogotá", "SÃO JOÃO", "Größe", "£5 off", "µg/L", "it’s")),
        ("cp1252", ["Estônia", "Ásia", "Açores"]),
        ("cp1250", ["Łódź", "Gdańsk", "Świnoujście"]),
        ("iso8859-2", ["Świnoujście", "Elbląg", "Łódź"]),
        ("cp1254", ["İzmir", "Muğla", "Şanlıurfa"]),
        ("cp1253", ["Αθήνα", "Πάτρα", "Άρτα"]),
    ],
    ids=ascii,
)
def test_a_legacy_encoding_reads_as_written(encoding, words):
    read = Read(table(words).encode(encoding))
    assert read.values["word"] == words * 30
    assert f"which gives {words[0]!r}. If letters look wrong, set --encoding." in read.notes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("words", [["plain"], JAPANESE, ["😀é"]], ids=ascii)
def test_unicode_reads_as_written(encoding, words):
    assert Read(table(words, 2000).encode(encoding)).values["word"] == words * 2000


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_an_accent_in_the_last_of_many_rows(encoding):
    assert Read((table(["plain"], 100_000) + "1,Café\n").encode(encoding)).values["word"][-1] == "Café"


def test_a_given_encoding_is_followed():
    read = Read(table(["Łódź"]).encode("cp1250"), encoding="cp1250")
    assert read.values["word"][0] == "Łódź"
    assert read.notes == "Read as cp1250, which gives 'Łódź'."


@pytest.mark.parametrize(("encoding", "expected"), [("cp1250", "cp1250"), ("utf-8", "utf-8")])
def test_a_recorded_encoding_replaces_only_a_guess(encoding, expected):
    with database() as db:
        cells = read_cells(db, saved(table(["Łódź"]).encode(encoding)), recorded=Dialect(encoding="cp1250"))
    assert cells.dialect.encoding == expected


def test_a_byte_that_the_encoding_lacks_is_refused_by_its_line():
    with pytest.raises(InputError, match="Line 32 is not valid utf-8"):
        Read(table(["São Paulo"]).encode() + b"1,caf\xe9\n", encoding="utf-8")
    with pytest.raises(InputError, match="Line 50,002 is not valid utf-8"):
        Read(table(["São Paulo"], 50_000).encode() + b"1,caf\xe9\n")


def test_damaged_utf8_that_is_taken_for_another_encoding_shows_a_garbled_cell():
    assert Read(table(["São Paulo"]).encode() + b"1,caf\xe9\n").cells.facts.guessed_cell == "SÃ£o Paulo"


def test_a_file_that_fits_no_candidate_is_read_byte_for_byte():
    read = Read(table(["São João", "\x81gua"]).encode("latin-1"))
    assert read.values["word"][:2] == ["São João", "\x81gua"]
    assert "set --encoding" in read.notes
