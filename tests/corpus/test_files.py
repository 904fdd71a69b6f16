import tracemalloc

import pandas as pd
import pytest

import kpgen
from kpgen.corpus.files import read_records


def test_ids_are_unique_over_files_whatever_the_chunk_size(write):
    paths = [
        write("a.csv", "id,title,abstract\nx,1,\nx,2,\n,3,\n"),
        write("b.jsonl", '{"EID": "x", "Abstract": "4", "Cited by": 7}\n{"Abstract": "5"}'),
    ]
    for size in (1, 2, None):
        chunks = list(read_records(paths, size=size))
        assert pd.concat(chunk.docs for chunk in chunks)["id"].tolist() == ["x", "x#2", "2", "x#3", "4"]
        assert all(chunk.table.index.equals(chunk.docs.index) for chunk in chunks)
    assert chunks[1].table.iloc[0].to_dict() == {"EID": "x", "Abstract": "4", "Cited by": 7}
    assert kpgen.load(paths)["source_id"].tolist() == ["x", "x", "", "x", ""]


def test_a_folder_of_reports(write, tmp_path):
    report = "Title\tAnnual report\r\n\r\nAbstract\r\nRoots, stems.\r\n"
    for name in ("r10.txt", "r2.txt", "old/r1.md", ".hidden.txt", "~$lock.xlsx", "scan.png"):
        write(name, report)
    write("r3.txt", "")
    write("budget.csv", "item,cost\nink,3\n")
    with pytest.warns(UserWarning) as warned:
        docs = kpgen.load(tmp_path)
    assert docs["id"].tolist() == ["old/r1", "r2", "r3", "r10"]
    assert docs["abstract"].tolist() == [report, report, "", report]
    assert "scan.png" in str(warned[0].message) and "budget.csv" in str(warned[1].message)


def test_titles_alone_are_read_with_a_warning(read):
    with pytest.warns(UserWarning, match="only titles are read"):
        assert read("d.csv", "title,year\nT,2020")[0][1] == "T"


def test_two_columns_for_one_role_are_reported(read):
    with pytest.warns(UserWarning, match="The first is read"):
        assert read("d.csv", "abstract,abstract\nA,B")[0][2] == "A"


def test_documents_written_by_pandas_come_back(write):
    record = (
        '{"id": "a", "abstract": "A", "keyphrases": ["x; y"], "reader_keyphrases": ["x"], '
        '"alternatives": {"x": ["z"]}, "stemmed": false, "year": 2020}'
    )
    docs = kpgen.load(write("d.jsonl", record))
    assert kpgen.load(write("d.csv", docs.to_csv(index=False))).to_dict("records") == docs.to_dict("records")


@pytest.mark.parametrize(
    ("name", "header", "record"),
    [
        ("d.csv", "title,abstract\n", "T,{}\n"),
        ("d.json", "", '{{"abstract": "{}"}}\n'),
        ("d.ris", "", "TY  - JOUR\nAB  - {}\nER  - \n"),
        ("d.nbib", "", "PMID- 1\nAB  - {}\n\n"),
    ],
)
def test_a_large_file_is_never_held_whole(write, name, header, record):
    path = write(name, header + record.format("word " * 4000) * 500)
    tracemalloc.start()
    count = sum(len(chunk.docs) for chunk in read_records(path, size=25))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 500 and peak < path.stat().st_size / 2


def test_paths_that_cannot_be_read_name_the_cause(write, tmp_path):
    for source, message in [
        (write("a/d.doc", "x"), "Save a .doc"),
        (tmp_path / "a", "no file that"),
        ([], "no file"),
    ]:
        with pytest.raises(ValueError, match=message):
            kpgen.load(source)


def test_a_table_saved_as_text_is_not_taken_for_one_report(read):
    with pytest.raises(ValueError, match="Columns found: 'Name', 'Body'"):
        read("d.txt", "Name\tBody\na\tb\n")
    assert read("d.txt", "Name\tBody\na\tb\n", abstract="body")[0][2] == "b"
