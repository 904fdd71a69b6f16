import ast
import json

import nbformat
import pandas as pd
import pytest
from pytest import approx

import kpgen
from kpgen.evaluation.predictions import predictions_table
from kpgen.studies import notebook
from kpgen.studies import run as pipeline
from kpgen.studies.generation import Parameters

DOCS = [
    {"id": "a", "title": "Graph cuts", "abstract": "Flows in trees.", "keyphrases": ["graph cuts", "vision"]},
    {"id": "b", "title": "Parsing", "abstract": "Charts.", "keyphrases": ["parsing"]},
]
UNEVEN = [("a", ["trees"]), ("a", ["graph cuts", "vision"]), ("a", ["graph cuts"]), ("b", ["parsing"])]
SAMPLES, SCORES = slice(1), slice(1, 2)


@pytest.fixture
def stored(write):
    def files(samples):
        lines = {"dataset": DOCS, "samples": [{"id": id_, "phrases": phrases} for id_, phrases in samples]}
        return {name: str(write(f"{name}.jsonl", "\n".join(map(json.dumps, lines[name])))) for name in lines}

    return files


def test_the_command_with_a_tiny_model(tmp_path, llama):
    (plan,) = pipeline.plan(
        "generation", {"model": llama, "limit": 2, "n": 2, "max_tokens": 8, "out": tmp_path}
    )
    pipeline.execute(plan)
    folder = plan.parameters.folder
    spent = pd.read_csv(folder / "tables/generation.csv", index_col=0)["samples"]
    assert spent["new completion tokens"] == kpgen.load_samples(folder / "samples.jsonl")["tokens"].sum()
    rows = ["Greedy", "Baseline", "Union", "Union Concat", "Union Interleaf", "Frequency Order"]
    assert pd.read_csv(folder / "tables/table3.csv")["method"].tolist() == rows * 2
    for name in ("aggregations", "sample_curve", "phrase_profile"):
        assert (folder / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")


def test_uneven_stored_samples_go_through_every_stage(play, stored, calls):
    done = play("generation", **stored(UNEVEN))
    scores, curve, profile = (
        pd.read_csv(done.run.folder / f"figures/{name}.csv")
        for name in ("aggregations", "sample_curve", "phrase_profile")
    )
    scores = scores.set_index(["row", "metric"])["value"]
    assert calls == [] and "Greedy" not in scores
    assert scores["Baseline", "present/f1@m"] == 50  # a's first sample misses; b's hits
    assert scores["Frequency Order", "present/f1@m"] == 100  # `graph cuts` has two votes, and M is 3/3
    curve = curve.query("row == 'Frequency Order' and metric == 'absent/r@inf'")
    assert curve[["samples", "value"]].to_numpy().tolist() == [[1, 0], [2, 50], [3, 50]]
    profile = profile.set_index(["source", "group"])["value"]
    assert profile["Gold", "1"] == approx(100 * 2 / 3, abs=1e-3)
    assert profile["samples.jsonl", "absent"] == 1 / 4  # one absent phrase in four samples

    rounded = play("generation", SCORES, **stored(UNEVEN), rounding="up")  # a's 1/3 absent phrase becomes 1
    assert (scores["Frequency Order", "absent/f1@m"], rounded.reports["Frequency Order"]["absent/f1@m"]) == (
        0,
        50,
    )


def test_added_systems_reuse_the_samples_and_are_everywhere(play, calls, own_systems, figures, pdflatex):
    play("generation", SAMPLES, limit=4, n=2)
    folder = play("generation", slice(1, None), limit=4, n=2, systems=own_systems).run.folder
    assert len(calls) == 2  # sampled and greedy, once
    tables = ["table3", "table5", "table6", "comparison", "prmu"]
    for path in [*(folder / f"tables/{name}.csv" for name in tables), *folder.glob("figures/*.csv")]:
        assert all(label in path.read_text() for label in own_systems), path.name
    for name, figure in figures.items():
        texts = [text for ax in figure.axes for text in ax.get_yticklabels()]
        texts += [text for legend in figure.legends for text in legend.texts]
        assert {text.get_text().replace("\n", " ") for text in texts} >= set(own_systems), name
    assert len(list(folder.glob("predictions/*.jsonl"))) == 6 + 3
    pdflatex("\n".join((folder / f"tables/{name}.tex").read_text() for name in tables))


def test_top_p_and_the_system_message_reach_the_model(play, calls):
    play("generation", SAMPLES, limit=1, greedy=False, top_p="0.9", system="Be brief.")
    assert [(call["top_p"], call["system"]) for call in calls] == [(0.9, "Be brief.")]


def test_the_best_ranker_stands_beside_the_merges(play, calls, stored, monkeypatch):
    def extract(docs, ranker):
        return predictions_table(
            docs, phrases=[["graph cuts"], ["parsing" if ranker == "yake" else "charts"]]
        )

    monkeypatch.setattr(kpgen, "extract", extract)
    done = play("generation", slice(2), **stored(UNEVEN), ranker="best")
    assert done.reports["YAKE (best ranker)"]["present/f1@m"] == 100
    for name in ("table3", "comparison_ranker"):
        assert "YAKE (best ranker)" in done.run.read(f"tables/{name}.csv").read_text()


def test_stored_samples_must_match_the_documents_unless_a_limit_leaves_some_out(play, stored):
    with pytest.raises(ValueError, match=r"missing for 1 id \('b'\)"):
        play("generation", SAMPLES, **stored(UNEVEN[:3]))
    with pytest.raises(ValueError, match=r"1 unknown id \('c'\)"):
        play("generation", SAMPLES, **stored([*UNEVEN, ("c", [])]))
    assert play("generation", SAMPLES, **stored(UNEVEN), limit=1).counts.loc["documents", "samples"] == 1


def test_an_export_runs_on_its_records_with_gold(play, calls, write):
    export = write(
        "export.csv", "EID,Title,Abstract,Index Keywords\nx,Tides,They rise.,\ny,Sinks,Peat stores it.,peat"
    )
    with pytest.warns(UserWarning, match="Left out 1 of 2"):
        play(
            "generation",
            SAMPLES,
            dataset=str(export),
            gold="Index Keywords",
            limit=1,
            mode="fast",
            greedy=False,
        )
    assert [(call["docs"]["id"].tolist(), call["mode"]) for call in calls] == [(["y"], "fast")]


@pytest.mark.parametrize(
    ("settings", "asked", "origin"),
    [
        ({}, [0.8, 0], {"name": "m (topics prompt)", "greedy": True}),
        ({"model": "tuned"}, [0.8, 0], {"name": "tuned", "greedy": True}),
        ({"temperature": 0, "prompt": "baseline"}, [0], {"name": "m", "greedy": False}),
        ({"greedy": "false", "prompt": "order"}, [0.8], {"name": "m, Order Control", "greedy": False}),
        ({"model": "reasoning"}, [0.8, 0], {"name": "reasoning (topics prompt) (at T=1)", "greedy": False}),
    ],
)
def test_greedy_is_an_extra_row_only_where_it_is_another_decoding(play, calls, settings, asked, origin):
    run = play("generation", SAMPLES, **{"model": "m", "limit": 2} | settings).run
    assert [call["temperature"] for call in calls] == asked
    assert json.loads(run.read("generation.json").read_bytes()) == origin


@pytest.mark.parametrize(
    "wrong",
    [
        {"prompt": "lenght"},
        {"split": "train"},
        {"samples": "none.jsonl"},
        {"n": 0},
        {"rounding": "even"},
        {"ranker": "rake"},
    ],
)
def test_wrong_parameters_fail_at_once(wrong):
    with pytest.raises(ValueError, match=str(*wrong.values())):
        Parameters.check(wrong)


@pytest.mark.parametrize("label", ["Gold", "Order Control", "Union, beams", "SmolLM2-360M-Instruct"])
def test_a_system_cannot_take_one_of_the_studys_own_labels(own_systems, label):
    with pytest.raises(ValueError, match="another label"):
        Parameters.check({"systems": {label: next(iter(own_systems.values()))}})


@pytest.mark.parametrize("study", ["generation", "experiments"])
def test_no_cell_rebinds_a_parameter(study):
    for path in notebook.notebooks(study):
        cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
        code = ast.parse("\n".join(c.source for c in cells if "parameters" not in c.metadata.get("tags", ())))
        bound = {n.id for n in ast.walk(code) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        assert bound.isdisjoint(notebook.parameter_model(study).model_fields), path.name


def test_the_papers_own_outputs_stand_beside_its_numbers(shared, play):
    outputs = shared / "data/predictions/semeval2010.test.llama3.jsonl.gz"
    done = play("generation", slice(2), dataset="semeval2010", samples=str(outputs))
    baselines = done.beside.frame.xs("Baseline", level="method").map(lambda cell: cell.value)
    ours, theirs = (
        baselines.xs(name, level="model").to_numpy() for name in (outputs.name, "Llama-3 (published)")
    )
    assert ours == approx(theirs, abs=0.1)
