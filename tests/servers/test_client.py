import json
import logging
import random
import threading
import time
import traceback
from email.utils import formatdate

import pytest

from kpgen.servers import dispatch
from kpgen.servers.client import _asked_wait, is_openai

KEY = "sk-test-0123456789abcdefghij"


@pytest.mark.parametrize("status", [429, 500, 503, 408, None])
def test_a_passing_fault_is_retried(mock, generate, status):
    mock.reject("Busy.", lambda request: len(mock.requests) <= 2, status)
    assert generate().attrs["usage"]["requests"] == 1
    assert len(mock.requests) == 2 + 1


@pytest.mark.parametrize(
    ("status", "fields", "advice", "requests"),
    [
        (401, {}, "OPENAI_API_KEY", 1),
        (403, {}, "OPENAI_API_KEY", 3),
        (404, {}, "model's name", 1),
        (429, {"code": "insufficient_quota"}, "quota is used up", 1),
        (429, {"headers": {"Retry-After": "3600"}}, "rate limit", 1),
        (429, {}, "rate limit", 1 + 6),
        (None, {}, "server is running", 1 + 3),
        (500, {}, "answered 500", 3 * (1 + 3)),  # three documents are tried
    ],
)
def test_a_lasting_fault_stops_the_run(mock, generate, status, fields, advice, requests):
    mock.reject("No.", lambda request: True, status, **fields)
    with pytest.raises(OSError, match=advice):
        generate(20)
    assert len(mock.requests) == requests


def test_the_wait_that_a_server_asks_for():
    assert _asked_wait({"retry-after-ms": "250", "retry-after": "9"}) == 0.25
    assert _asked_wait({"retry-after": "9"}) == 9
    assert _asked_wait({"retry-after": formatdate(time.time() + 3600, usegmt=True)}) == pytest.approx(
        3600, abs=60
    )
    assert _asked_wait({"retry-after": "soon"}) is None


@pytest.mark.parametrize("status", [400, 401, 404, 429, 500])
def test_a_key_that_the_server_echoes_goes_nowhere(mock, generate, monkeypatch, caplog, tmp_path, status):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    caplog.set_level(logging.DEBUG)
    mock.respond = lambda request: mock.answer(request, f'["{KEY}"]')
    mock.reject(f"Incorrect key: {KEY}", lambda request: mock.is_about(request, 1), status)
    with pytest.raises(OSError) as raised:
        generate(2)
    assert mock.keys[0] == f"Bearer {KEY}"
    (stored,) = tmp_path.rglob("*.jsonl")
    assert raised.value.__context__ is None
    assert KEY not in "".join(traceback.format_exception(raised.value)) + caplog.text + stored.read_text()


@pytest.mark.parametrize("slash", [r"\/", r"\u002F", r"\\/", r"\\\/", r"\\u002f"])
def test_a_key_that_a_reply_spells_with_escapes_is_hidden(mock, generate, monkeypatch, slash):
    monkeypatch.setenv("OPENAI_API_KEY", "0123456789/abcdefghij")
    mock.respond = lambda request: (
        200,
        json.dumps(mock.answer(request, '["key 0123456789/abcdefghij"]')[1]).replace("/", slash),
        {},
    )
    assert set(generate()["text"]) == {'["key ***"]'}


@pytest.mark.parametrize("status", [200, 400])
def test_a_key_quoted_in_part_is_hidden_too(mock, generate, monkeypatch, status):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    mock.reject(f"Keys {KEY[:20]}... and ...{KEY[-14:]} expired", lambda request: True, status)
    with pytest.raises(OSError, match=r"Keys \*\*\* and \*\*\* expired"):
        generate()


def test_credentials_in_the_address_are_not_stored(mock, generate, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_BASE_URL", mock.url.replace("//", "//me:hunter2@") + "/?token=hunter3")
    assert generate().attrs["model"]["address"] == mock.url
    (stored,) = tmp_path.rglob("*.jsonl")
    assert "hunter" not in stored.read_text()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OPENAI_BASE_URL", "127.0.0.1/v1"),
        ("OPENAI_API_KEY", "two\nlines"),
        ("KPGEN_CONCURRENCY", "0"),
        ("KPGEN_TIMEOUT", "soon"),
        ("KPGEN_TIMEOUT", "nan"),
    ],
)
def test_bad_settings_are_named_before_any_request(mock, generate, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(ValueError, match=name):
        generate()
    assert not mock.requests


def test_a_hosted_service_needs_a_key(mock, generate, monkeypatch):
    monkeypatch.setattr("kpgen.servers.client.is_openai", lambda url: True)
    with pytest.raises(PermissionError, match="set OPENAI_API_KEY"):
        generate()
    assert not mock.requests


def test_openai_is_known_by_its_host_name():
    assert is_openai("https://api.openai.com/v1")
    assert not is_openai("http://127.0.0.1/api.openai.com")


@pytest.mark.parametrize(
    ("status", "message", "code"),
    [
        (403, "Your account has been flagged for potential abuse.", None),
        (403, "This organization was suspended under our content policy.", "account_deactivated"),
        (400, "Moderation service is temporarily unavailable", None),
        (424, "Content filter service timed out", None),
        (400, "Content filter service timed out", "content_filter"),
        (400, "The content filter could not be run.", "content_filter_error"),
        (400, "Invalid prompt: unknown role.", "invalid_prompt"),
        (400, "Cannot parse: Your input was flagged by content moderation", None),
    ],
)
@pytest.mark.parametrize("failing", [(0, 1), (1,)])
def test_a_failure_that_speaks_of_moderation_is_no_refusal(mock, generate, status, message, code, failing):
    mock.reject(message, lambda request: any(mock.is_about(request, i) for i in failing), status, code=code)
    with pytest.raises(OSError, match=message):
        generate(2)
    mock.respond = mock.answer
    samples = generate(2)
    assert set(samples["finish"]) == {"stop"} and samples.attrs["usage"]["requests"] == len(failing)


def test_a_short_outage_costs_no_setting(mock, generate):
    mock.reject("Moderation service is temporarily unavailable", lambda request: len(mock.requests) == 1)
    generate()
    assert mock.requests[0] == mock.requests[1]


@pytest.mark.parametrize(
    "abstract",
    [
        "We study how content moderation has flagged posts.",
        "A larger context window helps where the prompt is too long.",
        "Sea temperature rises with every passing year.",
        "Clinics with insufficient quota for their billing_codes close.",
    ],
)
def test_a_quoted_document_is_not_the_servers_complaint(mock, generate, abstract):
    mock.respond = lambda request: mock.error(400, f"Cannot parse {request['messages'][1]['content']!r}")
    with pytest.raises(OSError, match=r"^http\S+ answered 400: Cannot parse"):
        generate(abstract=abstract)
    for request in mock.requests:
        assert request["temperature"] == 0.8 and abstract in request["messages"][1]["content"]
        assert "reasoning_effort" not in request


FILTERS = [
    (400, "The response was filtered due to the prompt triggering Azure OpenAI's policy.", "content_filter"),
    (400, "Invalid prompt: your prompt was flagged as potentially violating our policy.", "invalid_prompt"),
    (403, 'openai/gpt-4.1 requires moderation on OpenAI. Your input was flagged for "violence".', 403),
]


@pytest.mark.parametrize(("status", "message", "code"), FILTERS)
def test_a_filters_verdict_on_one_document_is_stored(mock, generate, status, message, code):
    mock.reject(message, lambda request: mock.is_about(request, 0), status, code=code)
    for _ in range(2):
        samples = generate(2, n=1)
        assert samples[["finish", "text"]].iloc[0].tolist() == ["refusal", message]
        assert samples["finish"][1] == "stop" and len(mock.requests) == 2


def test_a_filter_that_refuses_everything_is_a_failure(mock, generate):
    mock.reject("Filtered.", lambda request: True, code="content_filter")
    with pytest.raises(PermissionError, match="refused every document"):
        generate(5)
    mock.respond = mock.answer
    assert set(generate(5)["finish"]) == {"stop"}


def gemini_quota(quota, limit=10):
    message = (
        "You exceeded your current quota, please check your plan and billing details. "
        + "For more information on this error, head to the page on rate limits. " * 8
        + f"\n* Quota exceeded for metric: generate_content_free_tier_requests, limit: {limit}"
        + "\nPlease retry in 0.011665902s."
    )
    details = [{"violations": [{"quotaId": f"GenerateRequests{quota}PerProjectPerModel-FreeTier"}]}]
    error = {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}
    return 429, [{"error": error}], {}


def test_geminis_limit_for_a_minute_is_waited_out(mock, generate):
    mock.respond = lambda r: gemini_quota("PerMinute") if len(mock.requests) < 3 else mock.answer(r)
    assert len(generate()) == 3
    assert _asked_wait({}, "Please retry in 11.5s.") == 11.5
    assert _asked_wait({}, "Please retry in 250ms.") == 0.25
    assert _asked_wait({}, str({"retryDelay": "26s"})) == 26


@pytest.mark.parametrize("answer", [gemini_quota("PerDay"), gemini_quota("PerMinute", limit=0)])
def test_geminis_lasting_limits_stop_the_run(mock, generate, answer):
    mock.respond = lambda request: answer
    with pytest.raises(PermissionError, match="quota is used up"):
        generate(5)
    assert len(mock.requests) == 1


@pytest.mark.parametrize("key", ["token-abc123", "s3cret", "hunter", "123456"])
def test_a_short_key_does_not_reach_the_store(mock, generate, monkeypatch, tmp_path, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    mock.respond = lambda r: mock.answer(r | {"model": f"small:{key}"}, f'["Bearer {key}", "tides"]')
    assert generate()["phrases"][0][-1] == "tides"
    stored = "".join(path.read_text() for path in tmp_path.rglob("*.json*"))
    assert "Bearer ***" in stored and key not in stored


@pytest.mark.parametrize("key", ["EMPTY", "none", "ollama", "x", "rises", "hunter", "stop", "content"])
def test_a_key_that_is_an_ordinary_word_does_not_mangle_answers(mock, generate, monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    text = '["EMPTY set", "none", "ollama", "x rays", "sea rises", "hunters"]'
    mock.respond = lambda request: mock.answer(request, text)
    assert set(generate()["text"]) == {text}


def test_a_hung_server_is_reported_and_given_up(mock, generate, monkeypatch, caplog):
    monkeypatch.setenv("KPGEN_TIMEOUT", "0.7")
    monkeypatch.setattr(dispatch, "FIRST_NOTICE", 0.5)
    ended = threading.Event()
    mock.respond = lambda request: ended.wait(30) and (None, None, None)
    with pytest.raises(TimeoutError, match=r"in 0\.7 s.*KPGEN_TIMEOUT"):
        generate(5)
    for _ in range(100):  # a busy server may not have heard the second request yet
        ended.wait(0.1 * (len(mock.requests) < 2))
    ended.set()
    assert "still waiting" in caplog.text and len(mock.requests) == 1 + 1


def test_retries_leave_the_callers_random_numbers_alone(mock, generate):
    mock.reject("Busy.", lambda request: len(mock.requests) == 1, 503)
    before = random.getstate()
    generate()
    assert random.getstate() == before
