import random

import pandas as pd
import pytest

import kpgen
from kpgen.cli import main
from kpgen.corpus.documents import as_documents, with_hashes
from kpgen.evaluation.predictions import predictions_table, save_predictions
from kpgen.generation.samples import save_samples
from kpgen.tagging.evidence import StoredSamples

KEY = "present/f1@m"


def records(count=12):
    """Records without ids, whose one keyphrase is the first word of the abstract."""
    rows = [(f"Note {n}", f"topic{n} is studied.", f"topic{n}") for n in range(count)]
    return pd.DataFrame(rows, columns=["title", "abstract", "keywords"])


def first_words(source):
    """A method that is always right, so that any score under 100 is a wrong join."""
    docs = as_documents(source)
    return predictions_table(
        docs, [[word for word in t.split() if "topic" in word] for t in docs["abstract"]]
    )


def samples_of(source):
    docs = as_documents(source)
    phrases = [[text.split()[0], "studied", "note"] for text in docs["abstract"]]
    return with_hashes(pd.DataFrame({"id": docs["id"], "sample": 0, "phrases": phrases}), docs)


def handled(frame, draw):
    """The frame after a few everyday pandas habits."""
    habits = [
        lambda f: f.sample(frac=1, random_state=draw.randrange(99)),
        lambda f: f.reset_index(drop=True),
        lambda f: f.sort_values("title", ignore_index=True, ascending=False),
        lambda f: pd.concat([f.iloc[5:].reset_index(drop=True), f.iloc[:5].reset_index(drop=True)]),
        lambda f: f.set_axis(range(1, len(f) + 1)),
        lambda f: f.set_axis(pd.MultiIndex.from_arrays([[0] * len(f), range(len(f))])),
    ]
    for habit in draw.choices(habits, k=draw.randrange(4)):
        frame = habit(frame)
    return frame


@pytest.mark.parametrize("seed", range(60))
def test_no_reordering_changes_a_score_and_filtering_is_right_or_refused(seed):
    draw = random.Random(seed)
    frame = records()
    if seed % 3 == 0:  # ids, some repeated and some missing
        frame["id"] = [draw.choice([None, *range(20)]) for _ in range(len(frame))]
    before, after = handled(frame, draw), handled(frame, draw)
    given = draw.choice([before, before["abstract"], before["title"] + ". " + before["abstract"]])
    assert kpgen.evaluate(first_words(given), after)[KEY] == 100
    with pytest.raises(ValueError, match="unknown"):
        kpgen.evaluate(first_words(before.iloc[1:]), before.iloc[:-1].reset_index(drop=True))


def test_samples_follow_their_texts_through_a_file_and_so_do_the_union_and_intervals(tmp_path):
    frame = records()
    save_samples(samples_of(frame), tmp_path / "samples.jsonl")
    samples, turned = kpgen.load_samples(tmp_path / "samples.jsonl"), frame[::-1].reset_index(drop=True)
    reports = [kpgen.evaluate(kpgen.aggregate(samples, f, "union"), f) for f in (frame, turned)]
    assert len({(report["all/f1@1"], report.interval("all/f1@1")) for report in reports}) == 1
    own = StoredSamples(samples).of(as_documents(turned).head(2))
    assert [(id_, phrases[0]) for id_, phrases in own[["id", "phrases"]].values] == [
        ("0", "topic11"),
        ("1", "topic10"),
    ]


def test_other_texts_under_the_same_made_up_ids_are_refused():
    with pytest.raises(ValueError, match="made for other texts"):
        kpgen.evaluate(first_words(records(24).iloc[12:].reset_index(drop=True)), records())


def test_real_ids_join_whatever_the_text():
    frame = records().assign(id=list("abcdefghijkl"))
    assert "text_hash" not in first_words(frame)
    assert kpgen.evaluate(first_words(frame), frame.assign(abstract=frame["abstract"] + " More."))[KEY] == 100


def test_a_blank_id_takes_no_real_one():
    assert as_documents(records(4).assign(id=[7, None, 3, 1]))["id"].tolist() == ["7", "row-1", "3", "1"]


def test_score_joins_a_sorted_file_by_text_and_leaves_out_records_without_gold(tmp_path, capsys):
    frame = records()
    frame.loc[0, "keywords"] = ""
    save_predictions(first_words(frame), tmp_path / "p.jsonl")
    frame[::-1].to_csv(tmp_path / "sorted.csv", index=False)
    assert main(["score", str(tmp_path / "p.jsonl"), "--data", str(tmp_path / "sorted.csv"), "--json"]) == 0
    assert f'"{KEY}": 100.0' in capsys.readouterr().out


def test_a_saved_cut_keeps_its_convention(tmp_path):
    frame = records()
    save_predictions(kpgen.aggregate(samples_of(frame), frame, convention="mohan2025"), tmp_path / "p.jsonl")
    loaded = kpgen.load_predictions(tmp_path / "p.jsonl")
    assert kpgen.evaluate(loaded, frame, "mohan2025")["all/r@m"] == 100
    with pytest.raises(ValueError, match="cut under the convention 'mohan2025'"):
        kpgen.evaluate(loaded, frame)


@pytest.mark.parametrize(
    "phrases", [["topic0", "<peos>", "bees"], ["topic0 <peos> bees"], ["topic0<SEP>bees"]]
)
def test_separators_are_no_phrases(phrases):
    frame = records(1).assign(keywords="topic0; bees")
    for predictions in ({"0": phrases}, pd.DataFrame({"id": "0", "phrase": phrases})):
        report = kpgen.evaluate(predictions, frame)
        assert report["all/f1@m"] == 100
    assert "absent/r@inf" in report and "absent/x@5" not in report


@pytest.mark.parametrize("given", ["five.csv", ["five.csv"], pd.Series(["notes of May.md"])])
def test_a_files_name_is_no_text(given, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes of May.md").touch()
    with pytest.raises(ValueError, match="a file's name, not a text"):
        as_documents(given)
    assert as_documents("Servers in Node.js")["abstract"][0] == "Servers in Node.js"
