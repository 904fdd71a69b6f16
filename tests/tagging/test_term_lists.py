import pandas as pd
import pytest
import xlsxwriter

from kpgen.tagging.term_lists import file_or_terms, read_entries

ENTRIES = [("Neoplasms, Lung", ["lung cancer", "lung tumour"]), ("Café", [])]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("terms.txt", "# ours\nNeoplasms, Lung; lung cancer; lung tumour\n\nCafé\n"),
        ("terms.txt", "Neoplasms, Lung\tlung cancer | lung tumour\r\nCafé\r\n"),
        ("terms.csv", '"Neoplasms, Lung",lung cancer,lung tumour\nCafé\n'),
        ("terms.csv", 'ID,Synonyms,Preferred Term\n1,lung cancer; lung tumour,"Neoplasms, Lung"\n2,,Café\n'),
        ("terms.csv", "Term;Synonym 1;Synonym 2\nNeoplasms, Lung;lung cancer;lung tumour\nCafé;;\n"),
        ("terms.csv", "Neoplasms, Lung;lung cancer|lung tumour\nCafé;\n"),
        ("terms.tsv", "skos:prefLabel\tskos:altLabel\nNeoplasms, Lung\tlung cancer|lung tumour\nCafé\n"),
        ("terms.json", '{"Neoplasms, Lung": ["lung cancer", "lung tumour"], "Café": []}'),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_thesaurus_is_read_however_it_was_saved(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert read_entries(tmp_path / name) == ENTRIES


def test_a_workbook_and_a_table_are_read(tmp_path):
    rows = [["Descriptor", "Entry terms"], ["Neoplasms, Lung", "lung cancer; lung tumour"], ["Café", None]]
    with xlsxwriter.Workbook(tmp_path / "terms.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    assert (
        read_entries(tmp_path / "terms.xlsx")
        == read_entries(pd.DataFrame(rows[1:], columns=rows[0]))
        == ENTRIES
    )


def test_references_from_one_term_to_another_are_read(tmp_path):
    (tmp_path / "vos.txt").write_text("label\treplace by\ncars\tautomobiles\nstudy\t\n")
    (tmp_path / "use.csv").write_text("Term,USE\ncars,automobiles\ntrains,\n")
    assert read_entries(tmp_path / "vos.txt") == [("automobiles", ["cars"]), ("", ["study"])]
    assert read_entries(tmp_path / "use.csv") == [("automobiles", ["cars"]), ("trains", [])]
    assert read_entries({"cars": "automobiles"}) == [("automobiles", ["cars"])]


def test_a_long_list_of_terms_is_no_file_name():
    assert file_or_terms("study," * 100) == ["study," * 100]


def test_a_string_is_a_path():
    with pytest.raises(FileNotFoundError, match="or a list"):
        read_entries("study")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("terms.tsv", "<http://example.org/1>\tName\n<http://example.org/2>\tsoil; clay\t631.4\n"),
        ("terms.txt", "https://example.org/1\tName\nhttps://example.org/2\tsoil; clay\n"),
        (
            "terms.csv",
            "uri,label_fi,label_en\nhttp://example.org/1,nimi,Name\nhttp://example.org/2,savi,soil; clay\n",
        ),
    ],
)
def test_an_annif_vocabulary_gives_its_labels(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_entries(tmp_path / name) == [("Name", []), ("soil; clay", [])]
