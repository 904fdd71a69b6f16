import pandas as pd
import pytest

from kpgen import evaluate, load_predictions
from kpgen.evaluation.predictions import predictions_table


def test_an_empty_document_keeps_a_row(docs):
    table = predictions_table(docs, [["dust", "wind"], []], scores=[[2, 1], []])
    assert list(table) == ["id", "rank", "phrase", "present", "score", "selected"]
    assert table.iloc[:2].to_numpy().tolist() == [
        ["1", 1, "dust", True, 2, True],
        ["1", 2, "wind", False, 1, True],
    ]
    assert table["phrase"].isna().tolist() == [False, False, True]
    assert evaluate(table, docs)["present/p@m"] == 50
    assert evaluate(predictions_table(docs, [[], []]), docs)["all/f1@m"] == 0


def test_rows_are_joined_on_id_and_rank_and_presence_is_recomputed(docs, predicted, tmp_path):
    table = predictions_table(docs, list(predicted.values())).iloc[::-1].assign(present=False)
    table.to_csv(tmp_path / "rows.csv", index=False)
    expected = evaluate(predicted, docs)
    for given in (table, pd.read_csv(tmp_path / "rows.csv")):
        report = evaluate(given, docs.iloc[::-1])
        assert report.to_dict() == expected.to_dict()
        assert report["all/r@1"] == expected["all/r@1"]


def test_missing_unknown_and_repeated_ids_are_named(docs):
    with pytest.raises(ValueError, match=r"missing for 1 id \('2'\).*1 unknown id \('x'\)"):
        evaluate({"1": [], "x": []}, docs)
    with pytest.raises(ValueError, match=r"1 repeated id \('1'\)"):
        evaluate({"1": [], 1: [], "2": []}, docs)
    table = predictions_table(docs, [["dust"], ["spam"]])
    with pytest.raises(ValueError, match=r"1 repeated id \('2'\)"):
        evaluate(pd.concat([table, table.tail(1)]), docs)
    with pytest.raises(ValueError, match=r"98 unknown ids .* and 88 more"):
        evaluate({number: [] for number in range(100)}, docs)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"1": "dust; wind", "2": []}, "phrases of '1' must be a list of strings"),
        ({"1": [], "2": [("spam", 0.5)]}, "phrases of '2' must be a list of strings"),
        ({"1": [], "2": None}, "phrases of '2' must be a list of strings"),
        ("file.jsonl", "load_predictions reads a file"),
        (pd.DataFrame({"id": ["1"], "tags": [[]]}), "Columns found: 'id', 'tags'"),
        (pd.DataFrame({"id": ["1", "2"], "phrase": "a", "selected": "no"}), "must be True or False"),
    ],
)
def test_malformed_predictions_are_refused(docs, given, message):
    with pytest.raises(ValueError, match=message):
        evaluate(given, docs)


def test_a_file_as_users_save_it(docs, tmp_path):
    lines = [
        '{"ID": 2, "Keyphrases": []}',
        "",
        '{"id": 1, "ID": "WIND; SAND", "keyphrases": ["wind"], "ranking": ["wind", "dust"]}',
    ]
    (tmp_path / "mine.jsonl").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    report = evaluate(load_predictions(tmp_path / "mine.jsonl"), docs)
    assert (report["present/r@m"], report["present/r@5"]) == (0, 25)


def test_a_record_without_phrases_is_not_an_empty_answer(tmp_path):
    (tmp_path / "mine.jsonl").write_text('{"id": 1, "keyphrases": null, "error": "timeout"}')
    with pytest.raises(ValueError, match=r"record 1 .* It has values for: id, error"):
        load_predictions(tmp_path / "mine.jsonl")
