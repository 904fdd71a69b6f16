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
from kpgen.servers.client import Filtered, Rejected, RequestFailed, Server, is_openai, prompt_of
from kpgen.servers.completions import FILTERED, MOST_CHOICES, Completion, Dialect

log = logging.getLogger(__name__)

Drawn = tuple[Job, int, Sample]
# vLLM and llama.cpp seed choice i with seed + i, so each sample number gets more seeds than any n uses.
SEED_SPACING = 1024
RETRIES = 2  # for answers that hold no reply, each with seeds of its own
MOST_FAILURES = 3  # documents in a row, before the run is given up
GRACE = 30  # seconds that Ctrl-C waits for requests already paid for
FIRST_NOTICE = 30  # seconds without an answer before the user is told, and then again at each doubling
MOST_CHARACTERS = 5  # in a token of English prose
_TOO_LONG = re.compile(
    r"context.(?:length|size|window)|maximum model length|input token count"
    r"|(?:prompt|input|string) (?:is )?too long|too large for",
    re.IGNORECASE,
)
_CHARACTERS = re.compile(r"(\d{1,12}) characters(?: \(more than (\d{1,12}) characters)?")
_CONTEXT = re.compile(r"(?:context (?:length|size)|model length)\D{1,12}(\d{1,9})")


@dataclass(frozen=True)
class _Request:
    job: Job
    numbers: tuple[int, ...]
    share: float = 1.0  # of the document's characters
    retries: int = RETRIES


class Dispatcher:
    """One run against one server."""

    def __init__(self, url: str, model: str, decoding: Decoding, usage: Usage, concurrency: int) -> None:
        self.server = Server(url)
        self._first_dialect = partial(Dialect, model, decoding, is_openai(url))
        self.dialect = self._first_dialect()
        self.decoding, self.usage, self.concurrency = decoding, usage, concurrency
        self._waiting: deque[_Request] = deque()
        self._ended: SimpleQueue[tuple[_Request, dict[str, Any], Completion | Exception]] = SimpleQueue()
        self._in_flight = 0
        self._failing: set[str] = set()  # the jobs that have failed since the last success
        self._shares: dict[str, float] = {}  # how much fits, of the documents that were too long
        self._error: Exception | None = None
        self._reported: set[str] = set()
        self._refused: list[Drawn] = []  # by the filter, and held until the server is seen to take anything
        self._last_sample, self._patience = time.monotonic(), FIRST_NOTICE

    def draw(self, jobs: Sequence[Job]) -> Generator[Drawn]:
        self._waiting.extend(_Request(job, job.numbers) for job in jobs)
        try:
            while self._send():
                with suppress(Empty):  # an endless wait would not hear Ctrl-C on Windows
                    yield from self._receive(timeout=1)
                self._report_silence()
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
        if len({job.key for job, _, _ in self._refused}) >= MOST_FAILURES:
            raise PermissionError(
                f"{self.server.address} refused every document, so the cause may be the prompt or the "
                f"account. Nothing was stored. It said: {self._refused[0][2].text}"
            )
        yield from self._refused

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
            self._ended.put((request, body, Completion.read(self.server.complete(body))))
        except Exception as error:  # raised on the caller's thread
            self._ended.put((request, body, error))

    def _receive(self, timeout: float) -> Iterator[Drawn]:
        request, body, outcome = self._ended.get(timeout=timeout)
        self._in_flight -= 1
        if isinstance(outcome, Completion):
            samples = self._answered(request, body, outcome)
        elif isinstance(outcome, Filtered):
            self._report("The server's content filter refused some documents.")
            refusal, samples = Sample(str(outcome) or FILTERED, None, None, "refusal"), []
            self._refused += [(request.job, number, refusal) for number in request.numbers]
        elif isinstance(outcome, Rejected):
            self._rejected(request, body, outcome)
            return
        else:
            self._failed(request, outcome)
            return
        yield from ((request.job, *numbered) for numbered in zip(request.numbers, samples, strict=False))
        while self._refused and self.dialect.settled:
            yield self._refused.pop()

    def _answered(self, request: _Request, body: dict[str, Any], answer: Completion) -> list[Sample]:
        self.usage.requests += 1
        self.usage.prompt_tokens += answer.prompt_tokens
        self.usage.completion_tokens += answer.completion_tokens
        if self.dialect.stop_thinking(answer):  # this answer is left out, so that all are drawn alike
            self._waiting.appendleft(request)
            return []
        prefill = self.dialect.prefill(request.job.chat)
        redacted = partial(self.server.redacted, prompt=prompt_of(body))
        samples = answer.samples(prefill, self.decoding.stop_loops, request.share < 1, redacted)
        if not samples:
            if request.retries:
                self._waiting.appendleft(replace(request, retries=request.retries - 1))
            else:
                self._failed(request, RequestFailed(self._why_no_reply(answer)))
            return []
        self.dialect.settle(answer, len(request.numbers))
        self._failing.clear()
        self._last_sample, self._patience = time.monotonic(), FIRST_NOTICE
        if rest := request.numbers[len(samples) :]:
            self._waiting.appendleft(replace(request, numbers=rest))
        self._remark(answer, samples)
        return samples

    def _why_no_reply(self, answer: Completion) -> str:
        said = f"{self.server.address} answered without a reply"
        if answer.error:
            return f"{said}: {self.server.quoted(str(answer.error))}"
        if answer.is_cut_off:
            return f"{said}. Hidden reasoning counts against max_tokens={self.decoding.max_tokens}: raise it."
        return f"{said}. Check OPENAI_BASE_URL."

    def _rejected(self, request: _Request, body: dict[str, Any], rejection: Rejected) -> None:
        chat = request.job.chat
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

    def _remark(self, answer: Completion, samples: list[Sample]) -> None:
        for concession in self.dialect.concessions:
            self._report(concession)
        if answer.model and self.dialect.model not in answer.model:
            name = self.server.quoted(answer.model)
            self._report(f"The server calls its model {name!r}, not {self.dialect.model!r}.")
        if answer.system_fingerprint == "fp_ollama":
            self._report("Ollama keeps its own top-k and cuts long prompts; set both in a Modelfile.")
        for sample in samples:
            if sample.finish == "refusal":
                self._report("The model refused some documents; their samples have finish='refusal'.")
            elif sample.logprob is None:
                self._report("The server gives no log-probabilities, so samples keep their order of arrival.")

    def _report_silence(self) -> None:
        if time.monotonic() - self._last_sample > self._patience:
            log.warning(
                f"No sample from {self.server.address} for {self._patience} s; still waiting. "
                "KPGEN_TIMEOUT sets how long one request may take."
            )
            self._patience *= 2

    def _report(self, message: str) -> None:
        if message not in self._reported:
            self._reported.add(message)
            log.warning(message)


def _fitting_share(reason: str, max_tokens: int) -> float:
    """How much of a document to keep, going by the counts in the server's complaint."""
    if not (found := _CONTEXT.search(reason)):
        return 0.5
    context = int(found[1])
    room = max(context - max_tokens, context / 2)
    if counted := _CHARACTERS.search(reason):
        # vLLM has not tokenised yet. Aim high: if that is still too long, it will count tokens next.
        sent = max(1, int(counted[1]))
        share = min(room * MOST_CHARACTERS, int(counted[2] or sent), sent) / sent
    else:
        needed = max(map(int, re.findall(r"\d{1,9}", reason)))
        if needed <= context:
            return 0.5
        share = room / needed
    return 0.9 * share  # a tenth less, since the instructions do not shrink
