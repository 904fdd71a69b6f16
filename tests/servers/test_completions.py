from dataclasses import replace
from itertools import pairwise
from unittest.mock import Mock

import pytest

from kpgen.generation.backend import Decoding
from kpgen.generation.prompts import Chat
from kpgen.servers.completions import Dialect

CHAT = Chat("Be brief.", "{abstract}", (), '["', abstract="The sea rises.")
PHRASES = ["tidal power", "sea level"]
DECODING = Decoding(0.8, 0, 500, True)


def test_openai_gets_only_its_own_parameters_and_no_prefill():
    assert Dialect("gpt-4o", DECODING, hosted=True).body(CHAT, 10, 7) == {
        "model": "gpt-4o",
        "messages": CHAT.messages(),
        "temperature": 0.8,
        "max_completion_tokens": 500,
        "logprobs": True,
        "seed": 7,
        "n": 10,
    }


def test_other_servers_get_the_prefill_and_no_hidden_truncation(mock, generate):
    generate(n=1)
    (request,) = mock.requests
    assert request["messages"][-1] == {"role": "assistant", "content": '["'}
    expected = {"top_k": 0, "top_p": 1, "min_p": 0, "repeat_penalty": 1, "max_tokens": 500, "top_logprobs": 1}
    expected |= {"continue_final_message": True, "add_generation_prompt": False}
    assert expected.items() <= request.items()
    assert "n" not in request and None not in request.values()


@pytest.mark.parametrize("settings", [{"prefill": ""}, {"model": "gpt-4o"}])
def test_without_a_prefill_the_user_speaks_last(mock, generate, settings):
    generate(**settings)
    assert mock.requests[0]["messages"][-1]["role"] == "user"
    assert "continue_final_message" not in mock.requests[0]


def test_a_server_that_ignores_n_is_asked_again_with_other_seeds(mock, generate):
    mock.respond = lambda request: mock.answer(request, f'["seed {request["seed"]}"]', n=1)
    generate(2, n=4)
    samples = generate(2, n=6)
    assert samples["sample"].tolist() == [0, 1, 2, 3, 4, 5] * 2
    assert len(mock.requests) == samples["text"].nunique() == 2 * 6
    seeds = sorted(request["seed"] for request in mock.requests)
    assert all(later - earlier >= 6 for earlier, later in pairwise(seeds))
    generate(2, n=1, seed=1)
    assert len({request["seed"] for request in mock.requests}) == 2 * 6 + 2


@pytest.mark.parametrize(
    ("status", "message", "most", "requests"),
    [
        (400, "Unsupported parameter: 'n' is not supported with this model.", 1, 1 + 2 * 10),
        (400, "n_cmpl cannot be greater than the number of slots, please increase -np", 1, 1 + 2 * 10),
        (500, "Only one completion choice is allowed", 1, 1 + 2 * 10),
        (400, "Invalid 'n': expected a value <= 4, but got 10 instead.", 4, 1 + 2 * 3),
        (400, "Only one candidate can be specified", 1, 1 + 2 * 10),
        (400, "generation_config.candidate_count: must be in the range [1, 8].", 8, 1 + 2 * 2),
        (
            400,
            "Unable to submit request because it has a candidateCount value of 10 but the supported range "
            "is from 1 (inclusive) to 9 (exclusive).",
            8,
            1 + 2 * 2,
        ),
    ],
)
def test_a_rejected_n_is_learnt_once(mock, generate, status, message, most, requests):
    mock.reject(message, lambda request: request.get("n", 0) > most, status)
    assert len(generate(2, n=10)) == 20
    assert len(mock.requests) == requests


def test_llama_cpp_never_gets_a_long_prompt_with_n(mock, generate):
    mock.respond = lambda request: (200, mock.answer(request)[1] | {"timings": {"prompt_n": 9}}, {})
    assert len(generate(2, abstract="sea " * 1000)) == 6
    assert ["n" in request for request in mock.requests] == [False] * 6


@pytest.mark.parametrize(
    ("name", "status"), [("logprobs", 400), ("logprobs", 403), ("seed", 400), ("top_k", 422), ("top_p", 400)]
)
def test_a_rejected_parameter_is_dropped_and_reported(mock, generate, caplog, name, status):
    mock.reject(f"You may not request {name} here.", lambda request: name in request, status)
    assert len(generate(2)) == 6
    assert len(mock.requests) == 1 + 2
    assert f"rejected {name}" in caplog.text
    assert "min_p" in mock.requests[-1]


@pytest.mark.parametrize(
    ("model", "refused", "taken"),
    [("small", "max_tokens", "max_completion_tokens"), ("gpt-4", "max_completion_tokens", "max_tokens")],
)
def test_the_token_limit_changes_its_name(mock, generate, model, refused, taken):
    mock.reject(f"'{refused}' is not supported. Use '{taken}'.", lambda request: refused in request)
    generate(model=model, max_tokens=77)
    assert mock.requests[-1][taken] == 77


def test_the_token_limit_is_never_dropped(mock, generate):
    mock.reject("max_tokens and max_completion_tokens must be under 100", lambda request: True)
    with pytest.raises(OSError, match="under 100"):
        generate()
    assert len(mock.requests) == 2


def test_a_temperature_is_kept_by_turning_reasoning_off(mock, generate, caplog):
    mock.reject("No.", lambda request: "reasoning_effort" not in request, param="temperature")
    generate()
    assert mock.requests[-1]["temperature"] == 0.8
    assert "reasoning is turned off" in caplog.text


def test_samples_are_stored_under_the_temperature_that_was_used(mock, generate, caplog):
    mock.reject("'temperature' is not supported", lambda request: "temperature" in request)
    assert set(generate()["temperature"]) == {1}
    assert "rejects temperature 0.8" in caplog.text
    mock.respond = mock.answer
    assert generate(temperature=1).attrs["usage"]["requests"] == 0
    assert generate(temperature=0.8).attrs["usage"]["requests"] == 1


@pytest.mark.parametrize("message", ["The last message cannot be from the assistant.", "Bad request."])
def test_a_rejected_prefill_is_not_put_before_the_reply(mock, generate, caplog, message):
    mock.respond = lambda request: mock.answer(request, "tidal power, sea level")
    mock.reject(message, lambda request: request["messages"][-1]["role"] == "assistant")
    assert generate()["text"][0] == "tidal power, sea level"
    assert "the prefill" in caplog.text


def test_one_bad_document_does_not_cost_the_others_their_settings(mock, generate):
    mock.reject("Bad request.", lambda request: mock.is_about(request, 0))
    with pytest.raises(OSError, match="Bad request"):
        generate(2)
    assert mock.is_about(mock.requests[-1], 1) and mock.requests[-1]["top_k"] == 0


def test_a_rejected_system_role_is_folded(mock, generate, caplog):
    mock.reject("System role not supported", lambda request: request["messages"][0]["role"] == "system")
    generate()
    assert mock.requests[-1]["messages"][0]["content"].startswith("You are an expert")
    assert "no system role" in caplog.text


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


@pytest.mark.parametrize("param", [None, "temperature", "top_p"])
@pytest.mark.parametrize("temperature", [0, 0.8, 1])
def test_top_p_gives_way_to_the_temperature(mock, generate, temperature, param):
    message = "`temperature` and `top_p` cannot both be specified for this model. Please use only one."
    mock.reject(message, lambda request: {"temperature", "top_p"} <= request.keys(), param=param)
    assert set(generate(temperature=temperature)["temperature"]) == {temperature}
    assert [request["temperature"] for request in mock.requests] == [temperature] * 2


def test_a_model_that_takes_no_temperature_and_always_reasons_is_drawn_at_1(mock, generate):
    mock.reject("'temperature' does not support 0.8.", lambda request: request.get("temperature", 1) != 1)
    mock.reject("No 'none'.", lambda request: "reasoning_effort" in request, param="reasoning_effort")
    assert set(generate()["temperature"]) == {1}


@pytest.mark.parametrize("content", ["", '["after thinking"]'])
def test_ollamas_thinking_is_turned_off(mock, generate, content):
    thinking = {"message": {"content": content, "reasoning": "Okay, the user wants"}}
    mock.respond = lambda r: mock.answer(r, **({} if r.get("reasoning_effort") == "none" else thinking))
    assert generate(2)["phrases"].tolist() == [PHRASES] * 6
    assert len(mock.requests) == 1 + 2


def test_thinking_that_cannot_be_turned_off_costs_no_other_setting(mock, generate):
    mock.respond = lambda r: mock.answer(r, message={"content": '["tides"]', "reasoning": "Okay"})
    mock.reject('think value "none" is not supported for this model', lambda r: "reasoning_effort" in r)
    assert generate()["phrases"].tolist() == [["tides"]] * 3
    assert mock.requests[-1] == mock.requests[0]


@pytest.mark.parametrize("model", ["small", "gpt-4o"])
def test_top_p_and_the_system_message_reach_the_server_and_the_stores_key(mock, generate, model):
    for settings in ({}, {"top_p": 1}, {"top_p": 0.9}, {"system": "Be brief."}, {"system": ""}):
        generate(n=1, model=model, **settings)
    _, cut, brief, bare = mock.requests
    assert cut["top_p"] == 0.9
    assert brief["messages"][0] == {"role": "system", "content": "Be brief."}
    assert bare["messages"][0]["role"] == "user"


@pytest.mark.parametrize("reason", ["top_p is not supported", "give temperature or top_p, not both", "no"])
def test_the_users_top_p_is_never_given_up(reason):
    dialect = Dialect("small", replace(DECODING, top_p=0.9), hosted=False)
    while dialect.adapt(Mock(reason=reason, parameter=None), dialect.body(CHAT, 1, 0)):
        pass
    assert {"top_p": 0.9, "temperature": 0.8}.items() <= dialect.body(CHAT, 1, 0).items()
