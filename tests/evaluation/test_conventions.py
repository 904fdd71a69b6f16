import json
from dataclasses import replace

import pandas as pd
import pytest
from pytest import approx

from kpgen import evaluate, load, load_predictions
from kpgen.evaluation.conventions import CONVENTIONS


def scored(predicted, gold, convention, title="", abstract="", **columns):
    docs = pd.DataFrame([{"id": "1", "title": title, "abstract": abstract, "keyphrases": gold, **columns}])
    return evaluate({"1": predicted}, docs, convention)


@pytest.mark.parametrize(
    ("convention", "places"), [("standard", 5), ("chan2019", 5), ("mohan2025", 3), ("popova2024", 2)]
)
def test_padding(convention, places):
    assert scored(["cat", "dog"], ["cat"], convention)["all/p@5"] == approx(100 / places)


@pytest.mark.parametrize(
    ("phrase", "present_under"),
    [
        ("art", {"mohan2025"}),
        ("orders fast", {"chan2019", "mohan2025"}),
        ("real time", {"standard"}),
        ("graphs", {"standard", "mohan2025", "popova2024"}),
    ],
)
def test_presence(phrase, present_under):
    reports = {
        c: scored([phrase], [phrase], c, "Partial orders", "Fast real-time graphs.") for c in CONVENTIONS
    }
    assert {name for name, report in reports.items() if report["present/r@m"]} == present_under


def test_only_chan2019_drops_invalid_predictions():
    predicted = ["cats , dogs", "<unk> nets", "cat"]
    assert scored(predicted, ["cat"], "chan2019")["all/p@m"] == 100
    assert scored(predicted, ["cat"], "standard")["all/p@m"] == approx(100 / 3)


def test_popova2024_keeps_repeats_and_takes_the_readers_gold():
    report = scored(
        ["cats", "cat", "dog"], ["dog"], "popova2024", reader_keyphrases=["cat", "cats", "ox", "elk"]
    )
    assert (report["all/p@5"], report["all/r@5"]) == approx((100 / 3, 100 / 4))


def test_popova2024_averages_the_documents_f1(docs, predicted):
    # 2 hits in 5 against 3 gold give 1/2, and the second document is perfect.
    assert evaluate(predicted, docs, "popova2024")["all/f1@5"] == approx(75)


def test_only_mohan2025_takes_the_last_wording():
    columns = {"alternatives": {"rate of decay": ["decay rate"]}}
    assert scored(["decay rate"], ["rate of decay"], "mohan2025", **columns)["all/r@m"] == 100
    assert scored(["decay rate"], ["rate of decay"], "standard", **columns)["all/r@m"] == 0


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_stemmed_gold_is_not_stemmed_again(convention):
    assert scored(["databases"], ["databas"], convention, stemmed=True)["all/r@m"] == 100
    assert scored(["databases"], ["databas"], convention, stemmed=False)["all/r@m"] == 0


@pytest.mark.parametrize(
    ("gold", "phrase", "text"),
    [
        ("service-orient databas", "service oriented databases", ""),
        ("degre-bound tree", "degree-bounded trees", "A degree-bounded tree."),
        ("real-tim system", "real time systems", "(Real-time) systems"),
    ],
)
def test_compounds_in_stemmed_gold(gold, phrase, text):
    assert scored([phrase], [gold], "standard", abstract=text, stemmed=True)["all/r@m"] == 100


def test_a_variant_shows_in_the_signature():
    report = scored(["cat"], ["cat"], replace(CONVENTIONS["standard"], name="unpadded", pad="no"))
    assert report["all/p@5"] == 100
    assert "convention:unpadded|" in report.signature
    assert "|pad:no|" in report.signature


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("inspec", [48.3, 40.5, 6.8, 5.5]),
        ("krapivin-tokenized", [30.9, 32.4, 4.6, 3.8]),
        ("semeval2010", [35.5, 36.2, 3.2, 3.0]),
    ],
)
def test_mohan2025_gives_the_published_cells(shared, name, published):
    outputs = load_predictions(shared / f"data/predictions/{name.split('-')[0]}.test.llama3.jsonl.gz")
    report = evaluate(outputs, load(name), "mohan2025")
    cells = [report[f"{kind}/f1@{cutoff}"] for kind in ("present", "absent") for cutoff in ("m", 5)]
    assert cells == approx(published, abs=0.1)


def test_chan2019_gives_the_values_of_its_evaluator(shared):
    reference = json.loads((shared / "reference/metric_cases.json").read_text(encoding="utf-8"))
    cases = [case for case in reference["cases"] if not case["extra_flags"]]
    checks = [([case], case["expected"]) for case in cases] + [(cases, reference["corpus"]["reported"])]
    for corpus, expected in checks:
        docs = pd.DataFrame(corpus).rename(columns={"body": "abstract", "gold": "keyphrases"})
        for key, value in (
            evaluate({c["id"]: c["predictions"] for c in corpus}, docs, "chan2019").to_dict().items()
        ):
            kind, measure, cutoff = key.replace("@", "/").split("/")
            assert value / 100 == approx(expected[kind][f"@{cutoff.upper()}"][measure], abs=1e-6)


def test_standard_passes_the_field_cases(shared):
    lines = (shared / "reference/field_cases.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [case for case in map(json.loads, lines) if case["area"] == "metric"]
    assert cases
    for case in cases:
        report = scored(convention="standard", **case["input"])
        for kind, expected in case["expected"].items():
            assert {name: report[f"{kind}/{name}"] / 100 for name in expected} == approx(expected, abs=1e-6)
