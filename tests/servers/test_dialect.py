from itertools import pairwise

import pytest

from kpgen.generation.backend import Decoding
from kpgen.generation.prompts import Chat
from kpgen.servers.dialect import Dialect

CHAT = Chat("Be brief.", "{abstract}", (), '["', abstract="The sea rises.")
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
    assert generate().attrs["temperature"] == 1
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
