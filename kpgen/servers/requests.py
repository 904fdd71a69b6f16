"""Keep several requests in flight until every job has its samples.

Threads only wait for the server. Every decision is made on the caller's thread, so nothing is locked.
"""

import logging
import re
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from kpgen.generation.backend import Decoding, Job, Sample, Usage, stream_seed
from kpgen.servers.answer import Answer
from kpgen.servers.dialect import MOST_CHOICES, Dialect
from kpgen.servers.server import FILTERED, Rejected, RequestFailed, Server, is_openai

log = logging.getLogger(__name__)

Drawn = tuple[Job, int, Sample]
# vLLM and llama.cpp seed choice i with seed + i, so each sample number gets more seeds than any n uses.
SEED_SPACING = 1024
RETRIES = 2  # for answers that hold no reply, each with seeds of its own
MOST_FAILURES = 3  # documents in a row, before the run is given up
GRACE = 30  # seconds that Ctrl-C waits for requests already paid for
_TOO_LONG = re.compile(
    r"context.(?:length|size|window)|maximum model length"
    r"|(?:prompt|input|string) (?:is )?too long|too large for",
    re.IGNORECASE,
)
_CONTEXT = re.compile(r"(?:context (?:length|size)|model length)\D{1,12}(\d{1,9})")


@dataclass(frozen=True)
class _Request:
    job: Job
    numbers: tuple[int, ...]
    share: float = 1.0  # of the document's characters
    retries: int = RETRIES


class Requests:
    """One run against one server."""

    def __init__(self, url: str, model: str, decoding: Decoding, usage: Usage, concurrency: int) -> None:
        self.server = Server(url)
        self._first_dialect = partial(Dialect, model, decoding, is_openai(url))
        self.dialect = self._first_dialect()
        self.decoding, self.usage, self.concurrency = decoding, usage, concurrency
        self._waiting: deque[_Request] = deque()
        self._ended: SimpleQueue[tuple[_Request, dict[str, Any], Answer | Exception]] = SimpleQueue()
        self._in_flight = 0
        self._failing: set[str] = set()  # the jobs that have failed since the last success
        self._shares: dict[str, float] = {}  # how much fits, of the documents that were too long
        self._error: Exception | None = None
        self._reported: set[str] = set()

    def draw(self, jobs: Sequence[Job]) -> Generator[Drawn]:
        self._waiting.extend(_Request(job, job.numbers) for job in jobs)
        try:
            while self._send():
                with suppress(Empty):  # an endless wait would not hear Ctrl-C on Windows
                    yield from self._receive(timeout=1)
        except KeyboardInterrupt:
            self.server.stopped.set()
            log.warning(
                f"Waiting up to {GRACE} s for answers already paid for. Interrupt again to lose them."
            )
            deadline = time.monotonic() + GRACE
            while self._in_flight and time.monotonic() < deadline:
                with suppress(Empty):
                    yield from self._receive(timeout=1)
            raise
        finally:
            self.server.close()
        if self._error:
            raise self._error

    def _send(self) -> int:
        """Start what there is room for, and say how many requests are in flight."""
        # One request goes alone until one succeeds, so a bad key or parameter is met once.
        room = self.concurrency if self.dialect.settled else 1
        while self._waiting and self._in_flight < room and not self.server.stopped.is_set():
            request = self._waiting.popleft()
            n = self.dialect.most_choices(request.job.chat)
            if len(request.numbers) > n:
                self._waiting.appendleft(replace(request, numbers=request.numbers[n:]))
                request = replace(request, numbers=request.numbers[:n])
            job, share = request.job, self._shares.get(request.job.key, 1)
            request = replace(request, share=share)
            seed = stream_seed(self.decoding.seed, job.key, 0) % 2**30 + request.numbers[0] * SEED_SPACING
            seed += (RETRIES - request.retries) * MOST_CHOICES
            chat = job.chat.shortened(share) if share < 1 else job.chat
            body = self.dialect.body(chat, len(request.numbers), seed)
            self._in_flight += 1
            Thread(target=self._ask, args=(request, body), daemon=True).start()
        return self._in_flight

    def _ask(self, request: _Request, body: dict[str, Any]) -> None:
        try:
            self._ended.put((request, body, Answer.read(self.server.complete(body))))
        except Exception as error:  # raised on the caller's thread
            self._ended.put((request, body, error))

    def _receive(self, timeout: float) -> Iterator[Drawn]:
        request, body, outcome = self._ended.get(timeout=timeout)
        self._in_flight -= 1
        if isinstance(outcome, Answer):
            samples = self._answered(request, outcome)
        elif isinstance(outcome, Rejected):
            samples = self._rejected(request, body, outcome)
        else:
            self._failed(request, outcome)
            return
        yield from ((request.job, *numbered) for numbered in zip(request.numbers, samples, strict=False))

    def _answered(self, request: _Request, answer: Answer) -> list[Sample]:
        self.usage.requests += 1
        self.usage.prompt_tokens += answer.prompt_tokens
        self.usage.completion_tokens += answer.completion_tokens
        prefill = self.dialect.prefill(request.job.chat)
        samples = answer.samples(prefill, self.decoding.stop_loops, shortened=request.share < 1)
        if not samples:
            if request.retries:
                self._waiting.appendleft(replace(request, retries=request.retries - 1))
            else:
                self._failed(request, RequestFailed(self._why_no_reply(answer)))
            return []
        self.dialect.settle(answer, len(request.numbers))
        self._failing.clear()
        if rest := request.numbers[len(samples) :]:
            self._waiting.appendleft(replace(request, numbers=rest))
        self._remark(answer, samples)
        return samples

    def _why_no_reply(self, answer: Answer) -> str:
        said = f"{self.server.address} answered without a reply"
        if answer.error:
            return f"{said}: {self.server.quoted(str(answer.error))}"
        if answer.is_cut_off:
            return f"{said}. Hidden reasoning counts against max_tokens={self.decoding.max_tokens}: raise it."
        return f"{said}. Check OPENAI_BASE_URL."

    def _rejected(self, request: _Request, body: dict[str, Any], rejection: Rejected) -> list[Sample]:
        chat = request.job.chat
        if FILTERED.search(rejection.reason):
            self._report("The server's content filter refused some documents.")
            return [Sample("", None, None, "refusal")] * len(request.numbers)
        if _TOO_LONG.search(rejection.reason):
            share = request.share * _fitting_share(rejection.reason, self.decoding.max_tokens)
            if share * (len(chat.title) + len(chat.abstract)) >= 20:  # characters
                self._shares[request.job.key] = min(share, self._shares.get(request.job.key, 1))
                self._waiting.appendleft(request)
            else:
                advice = "the context has no room for a document; lower max_tokens or use fewer examples."
                self._failed(request, ValueError(f"{advice} {rejection}"))
        elif self.dialect.adapt(rejection, body):
            self._waiting.appendleft(request)
        else:
            self._failed(request, rejection)
        return []

    def _failed(self, request: _Request, error: Exception) -> None:
        """Keep the error for the end. One bad document does not hold up the others."""
        if not self.server.stopped.is_set():
            chat = request.job.chat
            where = f"{error} The document begins {chat.title or chat.abstract!r:.60}."
            self._error = RequestFailed(where) if isinstance(error, RequestFailed) else error
        if not self.dialect.settled:  # what was given up did not help, so other documents keep it
            self.dialect = self._first_dialect()
        self._failing.add(request.job.key)
        if not isinstance(error, RequestFailed) or len(self._failing) >= MOST_FAILURES:
            self.server.stopped.set()

    def _remark(self, answer: Answer, samples: list[Sample]) -> None:
        model = self.dialect.model
        for concession in self.dialect.concessions:
            self._report(concession)
        if answer.model and model not in answer.model:
            self._report(
                f"The server calls its model {answer.model!r}, but samples are stored under {model!r}. "
                "Pass the server's name, or they will be reused when it serves another model."
            )
        if answer.system_fingerprint == "fp_ollama":
            self._report("Ollama keeps its own top-k and cuts long prompts; set both in a Modelfile.")
        for sample in samples:
            if sample.finish == "refusal":
                self._report("The model refused some documents; their samples have finish='refusal'.")
            elif sample.logprob is None:
                self._report("The server gives no log-probabilities, so samples keep their order of arrival.")

    def _report(self, message: str) -> None:
        if message not in self._reported:
            self._reported.add(message)
            log.warning(message)


def _fitting_share(reason: str, max_tokens: int) -> float:
    """How much of a document to keep, going by the token counts in the server's complaint."""
    context = _CONTEXT.search(reason)
    needed = max(map(int, re.findall(r"\d{1,9}", reason)), default=0)
    if not context or needed <= int(context[1]):
        return 0.5
    room = max(int(context[1]) - max_tokens, int(context[1]) / 2)
    return 0.9 * room / needed  # a tenth less, since the instructions do not shrink
