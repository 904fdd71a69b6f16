import pytest

PHRASES = ["tidal power", "sea level"]


@pytest.mark.parametrize("text", ['tidal power", "sea level"]', '["tidal power", "sea level"]'])
def test_the_prefill_is_there_once_with_or_without_echo(mock, generate, text):
    mock.respond = lambda request: mock.answer(request, text)
    sample = generate().iloc[0]
    assert (sample.text, sample.phrases) == ('["tidal power", "sea level"]', PHRASES)
    assert (sample.logprob, sample.tokens, sample.finish) == (-0.5 - 1.0, 2, "stop")


def test_a_placeholder_does_not_swamp_the_mean(mock, generate):
    mock.respond = lambda request: mock.answer(request, logprobs=[-0.5, -9999.0, -1.0])
    sample = generate().iloc[0]
    assert (sample.logprob, sample.tokens) == (-0.5 - 10 - 1.0, 3)


@pytest.mark.parametrize("logprobs", [None, [-9999.0, -9999.0], [0.0, 0.0], [None]])
def test_missing_log_probabilities_are_reported_once(mock, generate, caplog, logprobs):
    mock.respond = lambda request: mock.answer(request, logprobs=logprobs)
    assert generate(2)["logprob"].isna().all()
    assert caplog.text.count("order of arrival") == 1


@pytest.mark.parametrize(
    "choice",
    [
        {"message": {"content": None, "refusal": "Tides, waves, storms: no."}},
        {"message": {"content": None}, "finish_reason": "content_filter"},
    ],
)
def test_a_refusal_is_marked_and_has_no_phrases(mock, generate, caplog, choice):
    mock.respond = lambda request: mock.answer(request, **choice)
    sample = generate().iloc[0]
    assert (sample.finish, sample.phrases) == ("refusal", [])
    assert "refused" in caplog.text


def test_a_filtered_prompt_is_a_refusal(mock, generate):
    mock.reject("Filtered.", lambda request: mock.is_about(request, 0), code="content_filter")
    assert generate(2, n=1)["finish"].tolist() == ["refusal", "stop"]


def test_a_cut_off_reply_loses_its_last_phrase(mock, generate):
    mock.respond = lambda request: mock.answer(request, "tidal power, sea level, off", finish_reason="length")
    sample = generate(prefill="").iloc[0]
    assert (sample.finish, sample.phrases) == ("length", PHRASES)


@pytest.mark.parametrize(("stop_loops", "finish"), [(True, "loop"), (False, "length")])
def test_loops_are_marked(mock, generate, stop_loops, finish):
    mock.respond = lambda request: mock.answer(request, "[" + '"tide", ' * 40, finish_reason="length")
    assert generate(stop_loops=stop_loops)["finish"][0] == finish


@pytest.mark.parametrize(
    "failure",
    [
        lambda mock, request: mock.answer(request, None),
        lambda mock, request: mock.answer(request, " "),
        lambda mock, request: mock.answer(request, n=0),
        lambda mock, request: mock.answer(request, "", finish_reason=None),
        lambda mock, request: mock.answer(request, '["tid', finish_reason="abort"),
        lambda mock, request: (200, "<html>Sign in</html>", {}),
        lambda mock, request: mock.error(200, "Upstream failed."),
    ],
)
def test_a_failure_behind_a_200_is_not_stored(mock, generate, failure):
    mock.respond = lambda request: failure(mock, request)
    with pytest.raises(OSError, match="answer"):
        generate()
    mock.respond = mock.answer
    assert generate()["phrases"].tolist() == [PHRASES] * 3


def test_an_error_behind_a_200_is_retried_and_then_quoted(mock, generate):
    mock.reject("Upstream is overloaded.", lambda request: len(mock.requests) == 1, 200)
    assert generate()["phrases"].tolist() == [PHRASES] * 3
    mock.reject("Upstream is overloaded.", lambda request: True, 200)
    with pytest.raises(OSError, match="Upstream is overloaded"):
        generate(seed=1)


def test_a_run_that_only_reasons_stops_and_stores_nothing(mock, generate, monkeypatch):
    monkeypatch.setenv("KPGEN_CONCURRENCY", "1")
    mock.respond = lambda request: mock.answer(request, None, finish_reason="length")
    with pytest.raises(OSError, match="max_tokens=500"):
        generate(20, n=10)
    assert len(mock.requests) == 3 * 3  # documents, and tries for each
    assert len({request["seed"] for request in mock.requests}) == 9
    mock.respond = mock.answer
    assert generate()["phrases"].tolist() == [PHRASES] * 3


def test_a_document_lost_to_reasoning_is_an_error_and_the_others_are_kept(mock, generate):
    blank = {"text": "", "finish_reason": "length"}
    mock.respond = lambda request: mock.answer(request, **(blank if mock.is_about(request, 0) else {}))
    with pytest.raises(OSError, match="max_tokens=500"):
        generate(2, n=1)
    mock.respond = mock.answer
    assert generate(2, n=1).attrs["usage"]["requests"] == 1


def test_the_served_model_is_stored(mock, generate, tmp_path):
    generate(n=1)
    (stored,) = tmp_path.rglob("*.jsonl")
    assert "small-2024 fp_1" in stored.read_text()


def test_another_model_behind_the_name_is_reported(mock, generate, caplog):
    mock.respond = lambda request: mock.answer(request | {"model": "other"})
    generate()
    assert "calls its model 'other-2024'" in caplog.text
