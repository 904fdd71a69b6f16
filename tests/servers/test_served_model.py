import json
from itertools import cycle

import pytest


def serve(mock, *fingerprints, model="small"):
    """Answer under these fingerprints in turn, each of which also names its phrase."""
    turns = cycle(fingerprints)

    def respond(request):
        fingerprint = next(turns)
        _, body, _ = mock.answer(request, f'["{model} {fingerprint}"]')
        return 200, body | {"model": model, "system_fingerprint": fingerprint}, {}

    mock.respond = respond


def authors(samples):
    return {phrase for phrases in samples["phrases"] for phrase in phrases}


@pytest.mark.parametrize(("model", "fingerprint"), [("small", "new"), ("small-2", "old")])
@pytest.mark.parametrize(("documents", "n"), [(12, 4), (13, 2)])
def test_new_weights_are_not_mixed_with_old_ones(mock, generate, caplog, model, fingerprint, documents, n):
    serve(mock, "old")
    generate(12, n=2)
    serve(mock, fingerprint, model=model)
    assert authors(generate(documents, n=n)) == {f"{model} {fingerprint}"}
    assert "has changed since 12" in caplog.text
    rerun = generate(12, n=2)
    assert authors(rerun) == {f"{model} {fingerprint}"} and rerun.attrs["usage"]["requests"] == 0


def test_the_old_samples_count_again_when_their_weights_return(mock, generate):
    for fingerprint, n in [("old", 2), ("new", 3), ("old", 4)]:
        serve(mock, fingerprint)
        samples = generate(2, n=n)
    assert authors(samples) == {"small old"}
    assert [request.get("n", 1) for request in mock.requests[-2:]] == [1, 1]  # 2 stored, and 1 just drawn
    assert authors(generate(2, n=4)) == {"small old"}


def test_a_fingerprint_that_varies_between_requests_does_not_cost_the_store(mock, generate, caplog):
    serve(mock, "a", "b", "c")
    generate(30)
    assert generate(30).attrs["usage"]["requests"] == 0
    serve(mock, "d", "a", "b")
    assert generate(31).attrs["usage"]["requests"] == 1 + 8  # the new document, and the trial
    assert generate(31).attrs["usage"]["requests"] == 0
    assert "several fingerprints" in caplog.text


def test_openais_fingerprints_are_not_taken_for_weights(mock, generate, monkeypatch):
    monkeypatch.setattr("kpgen.servers.served_model.is_openai", lambda url: True)
    serve(mock, "a")
    generate(2)
    serve(mock, "b")
    assert generate(3).attrs["usage"]["requests"] == 1


@pytest.mark.parametrize(
    "entry",
    [
        lambda weights, start: {"id": "m.gguf", "created": start, "meta": {"n_params": 9, "size": weights}},
        lambda weights, start: {"id": "small", "created": start, "root": f"org/model-{weights}"},
        lambda weights, start: {"id": "small:latest", "created": weights, "owned_by": "library"},
    ],
    ids=["llama.cpp", "vLLM", "Ollama"],
)
def test_a_rerun_sees_other_weights_in_the_list_of_models(mock, generate, entry):
    paid = []
    for start, weights in enumerate([1, 1, 2, 2, 1]):
        mock.models = [entry(weights, start)]
        mock.respond = lambda request, weights=weights: mock.answer(request, f'["weights {weights}"]')
        samples = generate(2)
        assert authors(samples) == {f"weights {weights}"}
        paid.append(samples.attrs["usage"]["requests"])
    assert paid == [2, 0, 2, 0, 0]
    mock.models = None  # no usable list
    assert authors(generate(2)) == {"weights 1"} and len(mock.requests) == 4


def test_what_the_first_release_stored_as_a_bare_refusal_is_asked_for_again(mock, generate, tmp_path):
    generate(3, n=1)
    [file] = tmp_path.rglob("*.jsonl")
    header, *lines = map(json.loads, file.read_text().splitlines())
    refusal = {"text": "", "logprob": None, "tokens": None, "finish": "refusal"}
    lines[0] |= refusal | {"served": ""}  # from an error status
    lines[1] |= refusal  # from a model's answer
    file.write_text("".join(json.dumps(line) + "\n" for line in [header, *lines]))
    samples = generate(3, n=1)
    assert sorted(samples["finish"]) == ["refusal", "stop", "stop"]
    assert generate(3, n=1)["finish"].equals(samples["finish"]) and len(mock.requests) == 3 + 1


def test_samples_from_before_any_list_are_of_the_first_weights_listed(mock, generate):
    generate(1)
    mock.models = [{"id": "small", "root": "org/first"}]
    assert generate(2).attrs["usage"]["requests"] == 1
    mock.models = [{"id": "small", "root": "org/second"}]
    assert generate(2).attrs["usage"]["requests"] == 2
