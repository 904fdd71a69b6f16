import csv
import io
from pathlib import Path

import pandas as pd
import pytest

import kpgen
from kpgen.cli import main
from kpgen.tagging.thesaurus import Thesaurus, read_thesaurus, write_thesaurus

LONG = "graphics processing units"
PHRASES = [LONG, "GPU", "GPU", "harms", "harm", "harm", "aids", "aid", "aid", "AIDS", "cafés", "café", "café"]
DOCS = pd.DataFrame(
    {
        "id": [f"r{at}" for at in range(len(PHRASES))],
        "title": [f"Report {at}" for at in range(len(PHRASES))],
        "abstract": [f"We look at {phrase}{' (GPUs)' * (phrase == LONG)} here." for phrase in PHRASES],
    }
)
OPTIONS = {"samples": DOCS[["id"]].assign(phrases=[[phrase] for phrase in PHRASES]), "method": "frequency"}
WRITTEN = f"label\treplace by\naids\taid\ncafés\tcafé\n{LONG}\tGPU\nharms\tharm\n"
MERGED = dict(zip(PHRASES, PHRASES, strict=True)) | dict(row.split("\t") for row in WRITTEN.splitlines()[1:])


@pytest.fixture(autouse=True)
def export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DOCS.to_csv("in.csv", index=False)


def terms(**options):
    """Each phrase's term, which is the same in the table, the overview and `kpgen.tag`."""
    summary = kpgen.tag_files("in.csv", "out.csv", overview=True, **OPTIONS, **options)
    found = pd.read_csv("out.csv", keep_default_na=False)["keyphrases"].tolist()
    table = kpgen.tag(DOCS, **OPTIONS, **options)
    assert table["term"].fillna("").tolist() == found
    for overview in (summary.overview, kpgen.overview(DOCS, table)):
        assert set(overview.top_phrases()["phrase"]) == set(found) - {""}
    return dict(zip(PHRASES, found, strict=True))


def test_the_merges_are_written_and_come_back_the_same():
    assert terms(thesaurus="merges.txt") == MERGED
    assert Path("merges.txt").read_bytes() == WRITTEN.encode()
    assert terms(vocabulary="merges.txt", keep_unlisted=True) == MERGED


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        (f"{LONG}\tGPU\n", "", {LONG: LONG}),
        ("harms\tharm\n", "", {"harms": "harms"}),
        ("harms\tharm", "harms\tharms", {"harms": "harms"}),
        ("harms\tharm", "harms", {"harms": ""}),
        ("harms\tharm", "harms\tharm\nharm\t", {"harms": "", "harm": ""}),
        ("harms\tharm", "harms\tharm\ngpu\tGPU\nGPU\tChips", {LONG: "Chips", "GPU": "Chips"}),
        (WRITTEN[17:], "", dict(zip(PHRASES, PHRASES, strict=True))),
    ],
)
def test_an_edit_is_followed(old, new, changed):
    Path("merges.txt").write_text(WRITTEN.replace(old, new), encoding="utf-8")
    assert terms(vocabulary="merges.txt", keep_unlisted=True) == MERGED | changed


ROWS = [["Label", "Replace by"], ["cafés", "bars, cafés"], ["#metoo", '"me too"'], ["a; b", ""], ["", ""]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("suffix", "delimiter"), [("txt", "\t"), ("txt", ","), ("csv", ","), ("csv", ";")])
def test_it_is_read_however_it_was_saved(write, encoding, suffix, delimiter):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(ROWS)
    for path in (write(f"t.{suffix}", text.getvalue().encode(encoding)), write("t.xlsx", {"Sheet": ROWS})):
        assert read_thesaurus(path).merges == dict(ROWS[1:-1])


@pytest.mark.parametrize("name", ["t.txt", "t.csv"])
def test_text_stays_text(name):
    merges = {"=cells": "=cell", '5" disks': '5" disk', "1,4-dioxanes": "1,4-dioxane", "'omic": "'omics"}
    write_thesaurus(name, [*merges.items(), ("Harm", "harm")])
    assert read_thesaurus(name).merges == merges and "\n=" not in Path(name).read_text()


def test_a_respelling_leaves_names_and_acronyms_and_a_synonym_takes_any_spelling():
    thesaurus = Thesaurus([("windows", "window"), ("colour", "color"), ("heart attack", "infarction")])
    text = "These programs need Windows to work well."
    phrases = ["windows", "Windows", "COLOUR", "Heart-Attacks"]
    assert [thesaurus.preferred(phrase, text) for phrase in phrases] == ["window", None, None, "infarction"]


def test_contradictions_are_reported():
    with pytest.raises(ValueError, match="a → b → a"):
        Thesaurus([("a", "b"), ("b", "a")])
    with pytest.warns(UserWarning, match="last row"):
        assert Thesaurus([("a", "b"), ("a", "c")]).merges == {"a": "c"}


def test_an_edited_file_is_never_replaced(capsys):
    command = ["tag", "in.csv", "--method", "yake", "-o", "out.csv", "--thesaurus"]
    assert main([*command, "merges.txt"]) == main([*command, "merges.txt"]) == 0
    assert "Wrote out.csv, merges.txt" in capsys.readouterr().err
    Path("merges.txt").write_text("label\treplace by\nmine\t\n")
    Path("out.csv").unlink()
    assert main([*command, "merges.txt"]) == 1 and "may hold your edits" in capsys.readouterr().err
    assert [main([*command, name]) for name in ("in.csv", "out.csv", "merges.xlsx")] == [1, 1, 1]
    assert not Path("out.csv").exists() and "mine" in Path("merges.txt").read_text()


def test_nor_is_one_that_was_edited_during_the_run():
    def editing(function, chunks):
        Path("merges.txt").write_text("mine")
        return map(function, chunks)

    with pytest.raises(FileExistsError):
        kpgen.tag_files("in.csv", "out.csv", thesaurus="merges.txt", spread=editing, **OPTIONS)
    assert Path("merges.txt").read_text() == "mine" and Path("out.csv").exists()


def test_the_terms_of_another_vocabulary_are_not_merged_away():
    found = terms(vocabulary=["Graphics Processing Units"], keep_unlisted=True)
    assert found == MERGED | {LONG: "Graphics Processing Units"}


def test_a_thesaurus_without_the_other_phrases_is_pointed_out():
    Path("merges.txt").write_text(WRITTEN, encoding="utf-8")
    with pytest.warns(UserWarning, match="add --keep-unlisted"):
        kpgen.tag(DOCS, vocabulary="merges.txt", **OPTIONS)


def test_kept_keywords_are_counted_by_the_thesaurus_and_bring_no_excluded_term_back():
    keywords = [phrase * (phrase in ("GPU", "harms")) for phrase in PHRASES]
    DOCS.assign(keywords=keywords).to_csv("in.csv", index=False)

    def counts(**options):
        summary = kpgen.tag_files("in.csv", "out.csv", fill=True, overview=True, **OPTIONS, **options)
        return dict(summary.overview.top_phrases()[["phrase", "records"]].to_numpy())

    first = counts(thesaurus="merges.txt")
    assert first == counts(vocabulary="merges.txt", keep_unlisted=True) and first["harm"] == first["GPU"] == 3
    assert counts(exclude=["GPU"])[LONG] == 1
