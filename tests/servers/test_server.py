import json
import logging
import time
import traceback
from email.utils import formatdate

import pytest

from kpgen.servers.server import _asked_wait, is_openai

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
    [("OPENAI_BASE_URL", "127.0.0.1/v1"), ("OPENAI_API_KEY", "two\nlines"), ("KPGEN_CONCURRENCY", "0")],
)
def test_bad_settings_are_named_before_any_request(mock, generate, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(ValueError, match=name):
        generate()
    assert not mock.requests


def test_a_hosted_service_needs_a_key(mock, generate, monkeypatch):
    monkeypatch.setattr("kpgen.servers.server.is_openai", lambda url: True)
    with pytest.raises(PermissionError, match="set OPENAI_API_KEY"):
        generate()
    assert not mock.requests


def test_openai_is_known_by_its_host_name():
    assert is_openai("https://api.openai.com/v1")
    assert not is_openai("http://127.0.0.1/api.openai.com")
