import pytest

import kpgen
from kpgen import paths
from kpgen.engine.local_model import LocalBackend
from kpgen.extraction import part_of_speech
from kpgen.studies.styles import cost


@pytest.fixture(scope="module")
def docs():
    return kpgen.load("sample").head(4)


def test_the_first_call_is_not_timed_and_earlier_costs_are_added(docs, monkeypatch):
    clock = [0]
    monkeypatch.setattr(cost, "perf_counter", lambda: clock[0])

    def method(docs):
        clock[0] += 3 * len(docs) if clock[0] else 100  # loading
        return docs

    assert cost.timed(method, docs, before=10).seconds == 10 + 3


def test_each_ranker_pays_for_its_own_tagging(docs, monkeypatch):
    pytest.importorskip("en_core_web_sm")
    batches, tag_batch = [], part_of_speech.tag_batch
    monkeypatch.setattr(
        part_of_speech, "tag_batch", lambda *args: batches.append(len(args[0])) or tag_batch(*args)
    )
    assert len(cost.rankers(docs)) == batches.count(4) == 10


def test_without_a_spacy_model_the_rankers_are_left_out(docs, monkeypatch):
    monkeypatch.setattr(cost, "DEFAULT_PIPELINE", "no_such_pipeline")
    with pytest.warns(UserWarning, match="rankers are left out.*spacy download"):
        assert cost.rankers(docs) == {}


def test_the_model_is_timed_on_fresh_draws_that_leave_the_store_alone(docs, llama, monkeypatch):
    options, drawn, draw = {"model": llama, "n": 3, "max_tokens": 4}, [], LocalBackend.draw
    kpgen.generate(cost.drawn_documents(docs), **options, progress=False)
    stored = {file: file.read_bytes() for file in paths.cache().rglob("*.jsonl")}

    def counted(backend, jobs, *rest):
        drawn.append([len(job.numbers) for job in jobs])
        return draw(backend, jobs, *rest)

    monkeypatch.setattr(LocalBackend, "draw", counted)
    assert cost.drawing_seconds(docs, options, n=2) > 0
    assert drawn == [[1], [2]]  # the warm-up, then one document of the four
    assert {file: file.read_bytes() for file in paths.cache().rglob("*.jsonl")} == stored
