import gzip

import pytest

from kpgen.readers.decoding import File, read_lines

ENGLISH = "Soil carbon,We measured the carbon of soils under barley for ten years.\r\n"
WESTERN = [
    "Les forêts françaises sont très étudiées, à côté des prés.",
    "The “smart” city – it’s here",
    "The Schrödinger equation and Poincaré maps",
    "La educación de los niños en España y São Paulo.",
]


def text_of(path, **options):
    return "".join(read_lines(path, **options))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", [*WESTERN, "é\n", "5 µm ± 2°", ENGLISH * 20_000 + "Café"], ids=range(7))
def test_short_files_and_late_letters_are_read_exactly(write, text, encoding):
    assert text_of(write("d.txt", text.encode(encoding))) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "mac_roman") for text in WESTERN),
        ("Badania jakości wody w Łodzi i we Wrocławiu.", "cp1250"),
        ("Příliš nízká kvalita vody v řekách.", "cp1250"),
        ("本文提出一种新的卷积神经网络。", "gbk"),
        ("ニューラルネットワークによる画像の分割を提案する。", "shift_jis"),
        ("нейронные сети и глубокое обучение", "cp1251"),
    ],
)
def test_what_is_saved_on_macs_and_in_other_countries(write, text, encoding):
    text = ENGLISH * 30 + text
    with pytest.warns(UserWarning, match="is read as"):
        assert text_of(write("d.csv", text.encode(encoding))) == text


@pytest.mark.parametrize(
    ("damage", "read_as"), [(b"it\x92s\n", "it\ufffds\n"), ("β".encode()[:1], "\ufffd")], ids=["stray", "cut"]
)
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_one_bad_byte_costs_utf8_one_character(write, mark, damage, read_as):
    with pytest.warns(UserWarning, match="from line 2, have bytes that are not utf-8"):
        assert text_of(write("d.csv", mark + "β-amyloid\n".encode() + damage)) == "β-amyloid\n" + read_as


def test_a_close_call_is_refused_until_the_encoding_is_named(read):
    content = "title,abstract\nT,Pérez and Muñoz\n".encode("cp1252")
    with pytest.raises(ValueError, match=r"Muñoz.*Muńoz.*--encoding"):
        read("d.csv", content)
    assert read("d.csv", content, encoding="cp1252")[0][2] == "Pérez and Muñoz"
    with pytest.raises(ValueError, match="no encoding called 'western'"):
        read("d.csv", content, encoding="western")


@pytest.mark.parametrize("encoding", ["utf-16-le", "iso-8859-7"])
def test_a_named_encoding_is_used(write, encoding):
    assert text_of(write("d.txt", "Δ1\n".encode(encoding)), encoding=encoding) == "Δ1\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.csv", "title".encode("utf-16-le"), "without a byte-order mark"),
        ("d.csv", b"PK\x03\x04\x14\x00\x81", "is not text"),
        ("d.csv.gz", gzip.compress(b"title\n" * 99)[:-9], "not a whole gzip"),
        ("d.csv", "β-amyloid\n".encode() + "Café crème\n".encode("cp1252"), "mixes UTF-8, as in 'β'"),
        ("d.csv.gz", b"title", "not a whole gzip"),
        ("d.csv.gz", gzip.compress(b"\n" * 30_000_000), "400 times its size"),
        ("d.csv", b"x" * 10_000_001, "line 1 .* over 10,000,000"),
    ],
    ids=range(7),
)
def test_what_is_not_text_is_refused(write, name, content, message):
    with pytest.raises(ValueError, match=message):
        text_of(write(name, content))


def test_a_whole_text_has_a_limit(write):
    with pytest.raises(ValueError, match="over 5 characters"):
        File(write("d.txt", "ab\ncd\nef")).text(5)
