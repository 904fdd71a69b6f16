import csv
import json
import os
import subprocess
import sys
import warnings
from pathlib import Path

import pandas as pd
import pytest

import kpgen
from kpgen.tagging import tag_files as job
from kpgen.tagging.tag import Tagger

pytest.importorskip("en_core_web_sm")

GERMAN = "Tiefe Wurzeln verbessern die Trockentoleranz der Gerste. Wir haben vierzig Sorten untersucht."
EXPORT = [
    ["EID", "Title", "Abstract", "Keyphrases"],
    ["007", "Wind turbines", "Wind turbines need steel towers.", "wind"],
    ["8", "Wind Turbine", "[No abstract available]", ""],
    ["", "", "", "x"],
    ["007", "Wind turbines", "Wind turbines need steel towers.", "wind"],
    ["9", "Gerste", GERMAN, ""],
]
FIRST = {"method": "firstphrases"}


@pytest.fixture(autouse=True)
def export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("export.csv", EXPORT)


@pytest.fixture
def seen(monkeypatch):
    """The ids that get tagged, two records at a time."""
    ids, each = [], Tagger.each
    monkeypatch.setattr(job, "CHUNK", 2)
    monkeypatch.setattr(job, "CHUNK_FOR_RANKERS", 2)
    monkeypatch.setattr(Tagger, "each", lambda self, docs: ids.extend(docs["id"]) or each(self, docs))
    return ids


def save(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def rows(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def objects(name):
    return list(map(json.loads, Path(name).read_text(encoding="utf-8").splitlines()))


def test_every_row_comes_back_with_one_spelling_and_a_note(seen):
    summary = kpgen.tag_files("export.csv", "out.csv", long="long.csv", report="page.html", **FIRST)
    header, *body = rows("out.csv")
    assert header == [*EXPORT[0][:3], "input_Keyphrases", "keyphrases", "keyphrases_note", "record_id"]
    assert [row[:4] for row in body] == EXPORT[1:]
    assert [row[4:] for row in body] == [
        ["Wind turbines; steel towers", "", "007"],
        ["Wind turbines", "no abstract", "8"],
        ["", "no text", "row-2"],
        ["Wind turbines; steel towers", "repeat of 007", "007#2"],
        ["", "unreadable: German", "9"],
    ]
    assert seen == ["007", "8", "row-2", "9"]
    counts = summary.records, summary.repeats, summary.no_abstract, summary.no_phrase, summary.unreadable
    assert counts == (5, 1, 2, 2, 1)
    assert [[row[0], row[2], row[5]] for row in rows("long.csv")[1:]] == [
        ["007", "Wind turbines", "title 0-13; abstract 0-13"],
        ["007", "steel towers", "abstract 19-31"],
        ["8", "Wind turbines", "title 0-12"],
    ]
    assert summary.overview.top_phrases(1).iloc[0].tolist() == ["Wind turbines", 2, 100 * 2 / 4]
    assert "steel towers" in Path("page.html").read_text(encoding="utf-8")


def test_files_with_other_columns_are_joined_and_ids_stay_unique():
    Path("a.jsonl").write_text('{"id": 1, "title": "Barley", "ranking": null}\n')
    save("b.csv", [["id", "title", "details"], ["1", "Wheat", "x"]])
    kpgen.tag_files(["a.jsonl", "b.csv"], "out.jsonl", **FIRST)
    first, second = objects("out.jsonl")
    assert first == {
        **{"id": "1", "source_id": 1, "title": "Barley", "input_ranking": None},
        **{"keyphrases": ["Barley"], "keyphrases_note": "no abstract", "ranking": ["Barley"]},
        "details": [
            {
                "phrase": "Barley",
                "score": 0,
                "present": True,
                "offsets": [{"field": "title", "start": 0, "end": 6}],
            }
        ],
    }
    assert (second["id"], second["source_id"], second["input_details"]) == ("1#2", "1", "x")


def test_the_files_may_come_from_a_glob():
    assert kpgen.tag_files(Path().glob("*.csv"), "out.jsonl", **FIRST).records == 5


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
def test_an_output_can_be_tagged_again_and_keeps_its_gold(suffix):
    kpgen.tag_files("export.csv", f"once.{suffix}", top=1, **FIRST)
    kpgen.tag_files(f"once.{suffix}", "twice.jsonl", **FIRST)
    record = objects("twice.jsonl")[0]
    assert record["input_Keyphrases"] == "wind"
    assert record["input_keyphrases_2"] in ("Wind turbines", ["Wind turbines"])
    assert record["keyphrases"] == ["Wind turbines", "steel towers"]
    assert kpgen.load("twice.jsonl")["keyphrases"][0] == ["wind"]


@pytest.mark.parametrize("keywords", ["Keyphrases", "Author Keywords", "Notes"])
@pytest.mark.parametrize("times", [1, 2])
def test_kpgens_phrases_never_become_gold_in_a_loaded_table(keywords, times):
    save("0.csv", [["Title", "Abstract", keywords], EXPORT[1][1:]])
    for time in range(times):
        kpgen.tag_files(f"{time}.csv", f"{time + 1}.csv", **FIRST)
    docs = kpgen.load(f"{times}.csv")
    assert docs["keyphrases"].tolist() == [[] if keywords == "Notes" else ["wind"]]
    assert docs["tagged_keyphrases"].tolist() == ["Wind turbines; steel towers"]
    pd.testing.assert_frame_equal(kpgen.load(docs), docs)  # as every function does with its documents


VENDORS = {
    "cochrane.txt": "Record #1 of 1\nID: CN-1\nTI: Asthma\nYR: 2011\nKY: inhalers; Lung, small\nAB: Air.\n",
    "ovid.txt": "<1>\nAccession Number\n  7.\nTitle\n  Rye\nSource\n  Crop. 8:1, 2012.\nAbstract\n  Soil.\n",
    "tags.ovd": "<1. >\nVN  - Ovid\nUI  - 8\nTI  - Oats\nSO  - Crops. 9:1, 2013.\nID  - oats\nAB  - Grain.\n",
    "wos.txt": "PT J\nTI Tides\nAB Sand.\nID COAST\nPY 2014\nDI 10.1000/t\nUT WOS:1\nER\n",
    "pubmed.nbib": "PMID- 9\nTI  - Lungs\nAB  - Air.\nDP  - 2015 May\nOT  - Neoplasms, Lung\n",
    "wos.bib": "@article{a, title={Bees}, abstract={Honey.}, year={2016}, keywords={hives, wax}}\n",
}


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
@pytest.mark.filterwarnings("ignore:.*The first is read")
def test_several_vendors_records_read_back_from_one_table(write, suffix):
    def read_back(paths):
        docs = kpgen.load(kpgen.load(paths))
        return docs[["title", "abstract", "keyphrases", "year", "doi"]].fillna({"doi": ""}).values.tolist()

    files = [write(name, text) for name, text in VENDORS.items()]
    assert [row[3] for row in read_back(files)] == list(range(2011, 2017))
    kpgen.tag_files(files[:-1], f"once.{suffix}", **FIRST)
    assert read_back(f"once.{suffix}") == read_back(files)[:-1]
    kpgen.tag_files([f"once.{suffix}", files[-1]], f"twice.{suffix}", **FIRST)
    assert read_back(f"twice.{suffix}") == read_back(files)


def test_unlike_exports_merge_into_common_columns_and_like_ones_do_not(write):
    scopus = write("s.csv", 'Authors,Title,Year,DOI,Abstract\n"Oak A., Elm B.C.",Rye,2020,10.1000/R,Soil.\n')
    wos = write("w.txt", VENDORS["wos.txt"].replace("TI ", "AU Ash, D\n   Yew, E\nDE tides; sand\nTI "))
    kpgen.tag_files([scopus, wos], "out.csv", long="long.csv", top=1, **FIRST)
    assert [row[:6] for row in rows("out.csv")] == [
        [f"record_{name}" for name in ("authors", "title", "abstract", "year", "doi", "keywords")],
        ["Oak, A.; Elm, B.C.", "Rye", "Soil.", "2020", "10.1000/r", ""],
        ["Ash, D; Yew, E", "Tides", "Sand.", "2014", "10.1000/t", "tides; sand"],
    ]
    assert [row[6:8] for row in rows("long.csv")] == [
        ["year", "doi"],
        ["2020", "10.1000/r"],
        ["2014", "10.1000/t"],
    ]
    kpgen.tag_files([wos, write("w2.txt", VENDORS["wos.txt"])], "out.csv", **FIRST)
    assert rows("out.csv")[0][0] == "PT"


def test_a_folder_does_not_stand_for_earlier_outputs_or_lists_of_terms():
    Path("reports").mkdir()
    Path("reports/wind.txt").write_text("Wind turbines need steel towers.")
    Path("reports/terms.txt").write_text("steel towers")
    options = {"long": "reports/long.xlsx", "exclude": "reports/terms.txt", **FIRST}
    for _ in range(2):
        kpgen.tag_files("reports", "reports/out.csv", **options)
        assert [row[:2] for row in rows("reports/out.csv")] == [
            ["file", "keyphrases"],
            ["wind.txt", "Wind turbines"],
        ]
    save("reports/mine.csv", EXPORT)
    for source, out in [("reports", "reports/mine.csv"), ("reports/out.csv", "reports/out.csv")]:
        with pytest.raises(ValueError, match="is an input"):
            kpgen.tag_files(source, out, **FIRST)


@pytest.mark.parametrize("method", ["tfidf", "topicalpagerank"])
def test_the_size_of_chunks_makes_no_difference(method, monkeypatch):
    docs = kpgen.load("sample", limit=7)
    docs.to_csv("sample.csv")
    monkeypatch.setattr(job, "CHUNK", 2)
    monkeypatch.setattr(job, "CHUNK_FOR_RANKERS", 3)
    kpgen.tag_files("sample.csv", "out.jsonl", method=method, top=5)
    scores = [detail["score"] for record in objects("out.jsonl") for detail in record["details"]]
    assert scores == pytest.approx(kpgen.tag(docs, method=method, top=5)["score"].tolist(), abs=1e-4)


def interrupted(monkeypatch, **options):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(job, "_FinishedJob", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        kpgen.tag_files("export.csv", "out.csv", **FIRST, **options)


def test_a_run_resumes_only_with_the_same_input_and_options(seen, monkeypatch):
    def tagged_anew(**options):
        seen.clear()
        kpgen.tag_files("export.csv", "out.csv", **FIRST, **options)
        return len(seen)

    Path("terms.txt").write_text("towers")
    interrupted(monkeypatch, exclude="terms.txt")
    assert not Path("out.csv").exists()
    assert tagged_anew(exclude="terms.txt", top=1) == 4
    Path("terms.txt").write_text("steel")
    assert tagged_anew(exclude="terms.txt") == 4
    Path("terms.txt").write_text("towers")
    save("export.csv", EXPORT[:3])
    assert tagged_anew(exclude="terms.txt") == 2
    save("export.csv", EXPORT)
    assert tagged_anew(exclude="terms.txt") == 0
    assert not list(Path(os.environ["KPGEN_CACHE"], "tagging").iterdir())


def test_a_killed_run_leaves_no_output_and_goes_on(seen):
    lists = {"007": ["wind"], "8": ["turbine"], "007#2": ["steel"], "9": ["Gerste"]}
    Path("samples.jsonl").write_text(
        "".join(f'{{"id": "{i}", "phrases": {json.dumps(p)}}}\n' for i, p in lists.items())
    )
    script = """if True:
        import os
        from kpgen.tagging import tag_files as job
        job.CHUNK, each = 2, job.Tagger.each
        job.Tagger.each = lambda self, docs: os._exit(9) if "9" in set(docs["id"]) else each(self, docs)
        job.tag_files("export.csv", "out.csv", samples="samples.jsonl", method="frequency")"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert sorted(path.name for path in Path().iterdir()) == ["cache", "export.csv", "samples.jsonl"]
    kpgen.tag_files("export.csv", "out.csv", samples="samples.jsonl", method="frequency")
    assert seen == ["9"]
    assert [row[4] for row in rows("out.csv")[1:]] == ["wind", "turbine", "", "steel", "Gerste"]


def test_a_cell_too_long_for_excel_is_reported_before_tagging(seen):
    save("export.csv", [["Title", "Abstract", "References"], ["Barley", "Barley grows.", "x" * 40_000]])
    with (
        warnings.catch_warnings(action="error"),
        pytest.raises(UserWarning, match="'References' pass the 32,767"),
    ):
        kpgen.tag_files("export.csv", "out.xlsx", **FIRST)
    assert seen == []


def journal():
    (path,) = Path(os.environ["KPGEN_CACHE"], "tagging").iterdir()
    return path


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"garbage" * 1000,
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + b"\xff" * (len(data) - 4096),
        lambda data: data.replace(b"CREATE TABLE", b"CREATE \xff\xfeBLE"),
        lambda data: data[:8170] + bytes(8) + data[8178:],  # inside the first result
    ],
)
def test_a_damaged_journal_is_redone(damage, seen, monkeypatch):
    kpgen.tag_files("export.csv", "sound.csv", **FIRST)
    interrupted(monkeypatch)
    journal().write_bytes(damage(journal().read_bytes()))
    seen.clear()
    kpgen.tag_files("export.csv", "out.csv", **FIRST)
    assert seen
    assert rows("out.csv") == rows("sound.csv")


def test_no_other_user_can_read_an_interrupted_jobs_files(monkeypatch):
    Path(os.environ["KPGEN_CACHE"], "tagging").mkdir(0o755, parents=True)
    interrupted(monkeypatch)
    assert [path.stat().st_mode & 0o077 for path in (journal(), journal().parent)] == [0, 0]


def test_a_fused_run_does_not_claim_samples_that_are_all_empty():
    save("export.csv", EXPORT[:2])
    summary = kpgen.tag_files("export.csv", "out.csv", samples=pd.DataFrame({"id": ["007"], "phrases": [[]]}))
    assert "samples" not in summary.method
    assert "samples had no phrase for 1 record." in str(summary)
    assert rows("out.csv")[1][-1] == "empty samples"


def test_made_up_ids_are_tied_to_their_texts_in_json_lines_alone():
    records = [["Barley", "Barley grows.", "barley"], ["Wheat", "Wheat grows.", "wheat"]]
    save("export.csv", [["title", "abstract", "keywords"], *records])
    save("sorted.csv", [["title", "abstract", "keywords"], *reversed(records)])
    kpgen.tag_files("export.csv", "out.jsonl", long="long.jsonl", top=1, **FIRST)
    kpgen.tag_files("export.csv", "out.csv", long="long.csv", **FIRST)
    assert "text_hash" not in rows("out.csv")[0] + rows("long.csv")[0]
    docs = kpgen.load("sorted.csv")
    for predictions in (kpgen.load_predictions("out.jsonl"), pd.DataFrame(objects("long.jsonl"))):
        assert kpgen.evaluate(predictions, docs)["present/f1@m"] == 100
    shown = kpgen.highlight(docs, kpgen.tag(kpgen.load("export.csv"), top=1, **FIRST), limit=1)
    assert repr(shown).startswith("[Wheat]\n[Wheat] grows.")


def test_an_encoding_can_be_named():
    Path("export.csv").write_bytes("title,abstract\nŁódź,Mills grew.\n".encode("cp1250"))
    kpgen.tag_files("export.csv", "out.csv", encoding="cp1250", **FIRST)
    assert rows("out.csv")[1][0] == "Łódź"
