import gzip

import pytest

from kpgen.readers.decoding import read_lines, read_text

WESTERN = ["é", "naïve", "Müller’s “law” – €5", "5 µm ± 2°", "plain\r\n" * 200_000 + "Café"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", WESTERN, ids=range(len(WESTERN)))
def test_short_files_and_late_letters_are_read_exactly(write, text, encoding):
    assert "".join(read_lines(write("d.txt", text.encode(encoding)))) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("本文提出一种新的卷积神经网络。", "gbk"),
        ("ニューラルネットワークによる画像の分割を提案する。", "shift_jis"),
        ("нейронные сети и глубокое обучение", "cp1251"),
    ],
)
def test_what_excel_saves_in_other_countries(write, text, encoding):
    assert "".join(read_lines(write("d.csv", text.encode(encoding)))) == text


def test_mixed_encodings_are_reported(write):
    with pytest.warns(UserWarning, match="mixes encodings: line 1"):
        list(read_lines(write("d.csv", "café\n".encode() + "café\n".encode("cp1252"))))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.csv", "title".encode("utf-16-le"), "without a byte-order mark"),
        ("d.csv", b"PK\x03\x04\x14\x00\x81", "is not"),
        ("d.csv", b"\xef\xbb\xbftitle\ncaf\xe9\n", "not valid UTF-8"),
        ("d.csv.gz", gzip.compress(b"title\n" * 99)[:-9], "not a whole gzip"),
        ("d.csv.gz", b"title", "not a whole gzip"),
        ("d.csv.gz", gzip.compress(b"\n" * 30_000_000), "400 times its size"),
        ("d.csv", b"x" * 10_000_001, "line 1 .* over 10,000,000"),
    ],
    ids=range(7),
)
def test_what_is_not_text_is_refused(write, name, content, message):
    with pytest.raises(ValueError, match=message):
        list(read_lines(write(name, content)))


def test_a_whole_text_has_a_limit(write):
    with pytest.raises(ValueError, match="over 5 characters"):
        read_text(write("d.txt", "ab\ncd\nef"), 5)
