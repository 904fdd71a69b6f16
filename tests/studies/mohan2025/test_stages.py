import json
from itertools import pairwise

import pytest
from pytest import approx

from kpgen.studies.generation import Parameters
from kpgen.studies.mohan2025.profile import phrase_profile
from kpgen.studies.mohan2025.stages import Stages

DOCS = [
    {"id": "a", "title": "Graph cuts", "abstract": "Flows in trees.", "keyphrases": ["graph cuts", "vision"]},
    {"id": "b", "title": "Parsing", "abstract": "Charts.", "keyphrases": ["parsing"]},
]
UNEVEN = [("a", ["trees"]), ("a", ["graph cuts", "vision"]), ("a", ["graph cuts"]), ("b", ["parsing"])]


@pytest.fixture
def stages(tmp_path):
    def make(stored=None, **parameters):
        if stored:
            files = {"dataset": DOCS, "samples": [{"id": id_, "phrases": phrases} for id_, phrases in stored]}
            for name, records in files.items():
                (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
                parameters[name] = str(tmp_path / f"{name}.jsonl")
        run = Parameters.check({**parameters, "out": tmp_path})
        run.folder.mkdir(exist_ok=True)
        return Stages(run)

    return make


def test_uneven_stored_samples_go_through_every_stage(stages, calls):
    study = stages(UNEVEN)
    study.generate()
    study.aggregate()
    scores = study.score().set_index(["row", "metric"])["value"]
    assert calls == [] and "Greedy" not in scores
    assert scores["Baseline", "present/f1@m"] == 50  # a's first sample misses; b's hits
    assert scores["Frequency Order", "present/f1@m"] == 100  # `graph cuts` has two votes, and M is 3/3
    curve = study.curve().query("row == 'Frequency Order' and metric == 'absent/r@inf'")
    assert curve[["samples", "value"]].to_numpy().tolist() == [[1, 0], [2, 50], [3, 50]]
    profile = phrase_profile(study.collection(), "standard").set_index(["source", "group"])["value"]
    assert profile["Gold", "1"] == approx(100 * 2 / 3)
    assert profile["samples.jsonl", "absent"] == 1 / 4  # one absent phrase in four samples


def test_stored_samples_must_match_the_documents_unless_a_limit_leaves_some_out(stages):
    with pytest.raises(ValueError, match=r"missing for 1 id \('b'\)"):
        stages(UNEVEN[:3]).generate()
    assert stages(UNEVEN, limit=1).generate().frame.loc["documents", "samples"] == 1


def test_an_export_runs_on_its_records_with_gold(stages, calls, tmp_path):
    rows = [
        "EID,Title,Abstract,Index Keywords",
        "x,Tides,They rise.,",
        "y,CO<sub>2</sub> sinks,Peat stores it.,CO2 sinks",
    ]
    (tmp_path / "export.csv").write_text("\n".join(rows))
    (tmp_path / "drawn.jsonl").write_text('{"id": "x", "text": "tides"}\n{"id": "y", "text": "CO2 sinks"}')
    export = {"dataset": tmp_path / "export.csv", "gold": "Index Keywords"}
    with pytest.warns(UserWarning, match="Left out 1 of 2"):
        stages(**export, limit=1, mode="fast", greedy=False).generate()
        study = stages(**export, samples=tmp_path / "drawn.jsonl")
        study.generate()
    assert [(call["docs"]["id"].tolist(), call["mode"]) for call in calls] == [(["y"], "fast")]
    study.aggregate()
    assert study.score().set_index(["row", "metric"])["value"]["Baseline", "present/f1@m"] == 100


def test_greedy_is_an_extra_row_unless_it_is_the_only_decoding(stages, calls):
    for settings, asked in [({}, [0.8, 0]), ({"temperature": 0}, [0]), ({"greedy": "false"}, [0.8])]:
        calls.clear()
        study = stages(limit=2, **settings)
        study.generate()
        assert [call["temperature"] for call in calls] == asked
        assert ("Greedy" in study.aggregate()) == (len(asked) == 2)


def test_each_stage_names_the_notebook_before_it(stages):
    study = stages(UNEVEN)
    steps = [study.generate, study.aggregate, study.score, study.scores]
    for number, (before, stage) in enumerate(pairwise(steps), 1):
        with pytest.raises(FileNotFoundError, match=f"Run 0{number}-"):
            stage()
        before()


def test_a_model_that_forces_its_temperature_is_named_so_and_has_no_greedy_row(stages, calls):
    study = stages(model="reasoning", limit=2)
    study.generate()
    assert study.name == "reasoning (at T=1)" and "Greedy" not in study.aggregate()


@pytest.mark.parametrize(
    "wrong",
    [{"prompt": "lenght"}, {"split": "train"}, {"samples": "none.jsonl"}, {"n": 0}, {"backend": "vllm"}],
)
def test_wrong_parameters_fail_at_once(wrong):
    with pytest.raises(ValueError, match=str(*wrong.values())):
        Parameters.check(wrong)


def test_the_papers_own_outputs_stand_beside_its_numbers(shared, stages):
    study = stages(
        dataset="semeval2010", samples=shared / "data/predictions/semeval2010.test.llama3.jsonl.gz"
    )
    study.generate()
    baselines = study.beside_the_paper().frame.xs("Baseline", level="method").map(lambda cell: cell.value)
    ours, theirs = (
        baselines.xs(name, level="model").to_numpy() for name in (study.name, "Llama-3 (published)")
    )
    assert ours == approx(theirs, abs=0.1)
