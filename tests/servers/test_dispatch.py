import _thread
import asyncio
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pandas as pd
import pytest

from kpgen.generation.generate import estimate
from kpgen.servers import dispatch


def test_usage_is_counted_and_a_rerun_is_free(mock, generate):
    assert generate(4).attrs["usage"] == {
        "requests": 4,
        "prompt_tokens": 4 * 100,
        "completion_tokens": 4 * 3 * 2,
    }
    assert generate(4).attrs["usage"] == {"requests": 0, "prompt_tokens": 0, "completion_tokens": 0}
    assert len(mock.requests) == 4


def test_an_estimate_makes_no_request(mock):
    docs = pd.DataFrame({"id": ["a", "b"], "title": ["A", "B"], "abstract": "sea " * 1000})
    usage = estimate(docs, "small", n=10, backend="openai")
    assert (usage.requests, usage.completion_tokens) == (2, 2 * 10 * 500)
    assert 2 * 1000 < usage.prompt_tokens < 2 * 1200
    assert not mock.requests


def test_requests_overlap_and_reach_their_own_documents(mock, generate, monkeypatch):
    monkeypatch.setenv("KPGEN_CONCURRENCY", "4")
    together = threading.Barrier(4, timeout=30)

    def respond(request):
        document = next(i for i in range(9) if mock.is_about(request, i))
        if document:  # the first goes alone
            together.wait()
        return mock.answer(request, f'["tide {document}"]')

    mock.respond = respond
    assert generate(9, n=1)["phrases"].tolist() == [[f"tide {i}"] for i in range(9)]


def test_it_works_inside_a_running_event_loop(mock, generate):
    async def cell():
        return generate()

    assert len(asyncio.run(cell())) == 3


@pytest.mark.parametrize(("status", "document"), [(500, 2), (403, 2), (403, 0)])
def test_a_failed_document_is_named_and_is_all_that_a_rerun_pays_for(mock, generate, status, document):
    mock.reject("No.", lambda request: mock.is_about(request, document), status)
    with pytest.raises(OSError, match=f"{status}.*Tides {document}"):
        generate(20)
    mock.respond = mock.answer
    assert generate(20).attrs["usage"]["requests"] == 1


def test_a_document_that_moderation_forbids_is_a_refusal(mock, generate):
    mock.reject("Your input was flagged by moderation.", lambda request: mock.is_about(request, 0), 403)
    assert generate(2, n=1)["finish"].tolist() == ["refusal", "stop"]


def test_what_was_paid_for_before_the_quota_ran_out_is_kept(mock, generate):
    paid = [0, 1, 2]
    mock.reject("No.", lambda r: not any(mock.is_about(r, i) for i in paid), 429, code="insufficient_quota")
    with pytest.raises(PermissionError, match="quota"):
        generate(30)
    mock.respond = mock.answer
    assert generate(30).attrs["usage"]["requests"] == 30 - len(paid)


def test_an_interrupt_keeps_the_answer_in_flight(mock, generate, monkeypatch, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    monkeypatch.setenv("KPGEN_CONCURRENCY", "1")
    heard = threading.Event()
    monkeypatch.setattr(dispatch.log, "warning", lambda message: heard.set())

    def respond(request):
        if mock.is_about(request, 1):
            threading.Timer(0.1, _thread.interrupt_main).start()
            heard.wait(30)
        return mock.answer(request)

    mock.respond = respond
    with pytest.raises(KeyboardInterrupt):
        generate(5)
    mock.respond = mock.answer
    assert generate(5).attrs["usage"]["requests"] == 5 - 2


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 2000 tokens. However, your messages resulted in 5000 tokens.",
        "request (5000 tokens) exceeds the available context size (2000 tokens), try increasing it",
        "The prompt is too long.",
    ],
)
def test_an_over_long_document_is_shortened_and_reported(mock, generate, caplog, message):
    mock.reject(message, lambda request: len(request["messages"][1]["content"]) > 4 * 2000)
    assert generate(abstract="sea " * 5000)["shortened"].all()
    assert 4 * 1000 < len(mock.requests[-1]["messages"][1]["content"]) <= 4 * (2000 - 500)
    assert "Shortened 1" in caplog.text


def test_a_context_without_room_is_an_error(mock, generate):
    mock.reject("The prompt is too long.", lambda request: True)
    with pytest.raises(ValueError, match="lower max_tokens"):
        generate()


def test_beams_are_refused(mock, generate):
    with pytest.raises(ValueError, match="backend='local'"):
        generate(search="beam")
    assert not mock.requests


@pytest.mark.parametrize("characters_a_token", [4.5, 128])  # the longest token, by which vLLM checks first
def test_a_complaint_in_characters_keeps_most_of_what_fits(mock, generate, characters_a_token):
    room, opening = 4096 - 500, "This model's maximum context length is 4096 tokens. However, you requested"
    bound = int(room * characters_a_token)

    def respond(request):
        size = sum(len(turn["content"]) for turn in request["messages"])
        if size <= 4 * room:
            return mock.answer(request)
        count = f"at least {room + 1} input tokens, for a total of at least 4097 tokens"
        if size > bound:
            count = f"{size} characters (more than {bound} characters, which is the upper bound for {room} "
            count += "input tokens)"
        return mock.error(400, f"{opening} 500 output tokens and your prompt contains {count}.")

    mock.respond = respond
    assert generate(n=1, abstract="sea " * 120_000)["shortened"].all()
    assert len(mock.requests[-1]["messages"][1]["content"]) > 0.75 * 4 * room


def test_an_interrupt_between_two_samples_keeps_the_rest_of_what_is_paid_for(mock, generate, monkeypatch):
    calls = count()

    def interrupt_the_second_answer(bar):
        if next(calls) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr("tqdm.tqdm.update", interrupt_the_second_answer)
    together = threading.Barrier(4, timeout=30)
    mock.respond = lambda r: (mock.is_about(r, 0) or together.wait(), mock.answer(r))[1]
    with pytest.raises(KeyboardInterrupt):
        generate(5, n=1)
    assert generate(5, n=1).attrs["usage"]["requests"] == 0


def test_calls_at_once_share_their_common_documents_and_overlap_on_the_others(mock, generate):
    together = threading.Barrier(2, timeout=30)
    mock.respond = lambda request: (len(mock.requests) > 2 or together.wait(), mock.answer(request))[1]
    with ThreadPoolExecutor() as pool:
        first = pool.submit(generate, 4)
        while not mock.requests and not first.done():
            time.sleep(0.01)
        same, more = pool.submit(generate, 4), pool.submit(generate, 6)
        assert [call.result().attrs["usage"]["requests"] for call in (first, same, more)] == [4, 0, 2]
    assert same.result()["text"].tolist() == first.result()["text"].tolist()
