"""One server, through the official client: its address, its key, and the only layer of retries."""

import json
import math
import os
import random
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from threading import Event
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

import openai

OPENAI = "https://api.openai.com/v1"
RETRIES, RATE_LIMIT_RETRIES, TIMEOUT_RETRIES = 3, 6, 1
FIRST_WAIT, LONGEST_WAIT, TIMEOUT, QUICK_TIMEOUT = 0.5, 120, 600, 5  # seconds
QUOTE = 4  # so many words in a row that the request also has are a quotation of it
LONG_SECRET = 16  # characters; no answer holds so long a string by chance
_JITTER = random.SystemRandom()  # leaves the caller's seeded `random` alone

_NO_CREDIT = re.compile(r"insufficient.quota|billing_|credit balance", re.IGNORECASE)
# Gemini words every limit as OpenAI words spent credit. Only the details say which limit it is.
_OVER_QUOTA = re.compile(r"exceeded your current quota", re.IGNORECASE)
_LASTING_QUOTA = re.compile(r"PerDay|limit: 0\b")
_RETRY_IN = re.compile(r"""(?:retry in|try again in|retryDelay\W+) ?(\d+(?:\.\d+)?)(m?s)\b""", re.IGNORECASE)
_OUTAGE = re.compile(r"temporarily|service.{0,9} unavailable|timed out|overloaded|again later", re.IGNORECASE)
_UNSUPPORTED = re.compile(r"only one completion|unsupported|not supported", re.IGNORECASE)
# A filter's verdict on a prompt, as Azure, OpenAI and OpenRouter give it. Other talk of moderation is
# about the account or the service, and must not become a document's answer.
_FILTER_CODES = ("content_filter", "content_policy_violation")
_FILTER_VERDICT = re.compile(
    r"(?:litellm\.\w+: )*(?:The response was filtered due to the prompt"
    r"|Invalid prompt: your prompt was flagged"
    r"|(?:\S+ requires moderation on [^.]+\. )?Your input was flagged)"
)
# What manuals say to set where a server needs no key. In an answer, these are ordinary words.
_PLACEHOLDER_KEY = re.compile(
    r".{0,3}|empty|none|null|dummy|test|local|unused|any(?:thing)?|placeholder|key|token|api.?key"
    r"|ollama|vllm|llama(?:.?cpp)?|lm.?studio|no.?key|not.?(?:needed|required|used)",
    re.IGNORECASE,
)


class RequestFailed(OSError):
    """One request came to nothing. Others may still succeed."""


class Rejected(RequestFailed):
    """The server will not take the request as it is. `reason` is in its own words."""

    def __init__(self, message: str, reason: str, parameter: str) -> None:
        super().__init__(message)
        self.reason, self.parameter = reason, parameter


class Filtered(RequestFailed):
    """The server's content filter objects to this prompt."""


class _Fault(NamedTuple):
    """What to raise, after how many retries, and the wait that the server asks for."""

    error: OSError
    retries: int = 0
    wait: float | None = None


def base_url() -> str:
    url = os.environ.get("OPENAI_BASE_URL", "").strip() or OPENAI
    if not re.match(r"https?://[^/]", url, re.IGNORECASE):
        raise ValueError("OPENAI_BASE_URL must be a whole address, such as http://127.0.0.1:8080/v1.")
    return url


def public_address(url: str) -> str:
    """The address without the user, password and query, any of which may be a secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{parts.path.rstrip('/')}"


def is_openai(url: str) -> bool:
    return f".{urlsplit(url).hostname}".endswith((".api.openai.com", ".openai.azure.com"))


class Server:
    """A connection that several threads may use at once."""

    def __init__(self, url: str) -> None:
        self.address = public_address(url)
        self.stopped = Event()
        self._answers = 0
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not key and is_openai(url):
            raise PermissionError("set OPENAI_API_KEY, or point OPENAI_BASE_URL at a server of your own.")
        if not (key.isascii() and key.isprintable()):
            raise ValueError("OPENAI_API_KEY holds a line break or another character that no key has.")
        parts = urlsplit(url)
        query = dict(parse_qsl(parts.query))
        tokens = [value for name, value in query.items() if "version" not in name.lower()]
        self._secrets = [s for s in (key, parts.password or "", *tokens) if not _PLACEHOLDER_KEY.fullmatch(s)]
        self._timeout = _timeout()
        self._key_ends = [key[:8], key[-12:]] if len(key) >= LONG_SECRET else []
        # The client's own retries would multiply ours, wait out an exhausted quota and ignore Ctrl-C.
        self._client = openai.OpenAI(
            base_url=parts._replace(query="").geturl(),
            api_key=key or "none",
            default_query=query,
            max_retries=0,
            timeout=openai.Timeout(self._timeout, connect=QUICK_TIMEOUT),
        )

    def close(self) -> None:
        self.stopped.set()
        self._client.close()

    def models(self) -> list[dict[str, Any]]:
        """What the server says of the models that it holds, which costs nothing. Empty if it does not say."""
        with suppress(openai.APIError, ValueError, LookupError, TypeError):
            listing = self._client.models.with_raw_response.list(timeout=min(self._timeout, QUICK_TIMEOUT))
            return [dict(model) for model in json.loads(listing.text)["data"]]
        return []

    def complete(self, body: Mapping[str, Any]) -> str:
        """The answer to one chat request, as JSON text, which may still hold secrets: see `redacted`.

        Raises RequestFailed where only this request is at fault, and another OSError where all would fail.
        """
        fields = {name: value for name, value in body.items() if name not in ("model", "messages")}
        failures, answers = 0, self._answers
        while True:
            try:
                response = self._client.chat.completions.with_raw_response.create(
                    model=body["model"], messages=body["messages"], extra_body=fields
                )
            except openai.APIError as error:
                # Raised outside this block, so that no traceback holds the server's unredacted words.
                failure, retries, wait = self._judge(error, body)
            else:
                self._answers += 1
                return response.text
            if retries == RATE_LIMIT_RETRIES and answers != self._answers:
                failures, answers = 0, self._answers  # others are getting through, so our turn will come
            if wait is None:
                wait = FIRST_WAIT * 2**failures * _JITTER.uniform(0.75, 1.25)
            failures += 1
            if failures > retries or wait > LONGEST_WAIT or self.stopped.wait(wait):
                raise failure

    def redacted(self, text: str, prompt: str = "") -> str:
        """The text without secrets. A short one that the prompt also holds is a word of the document."""
        for secret in self._secrets:
            is_short = len(secret) < LONG_SECRET
            if is_short and secret.lower() in prompt.lower():
                continue
            pattern = "".join(map(_however_escaped, secret))
            if is_short and secret.isalpha():  # it may be a part of a longer word
                pattern = rf"(?<![^\W\d_]){pattern}(?![^\W\d_])"
            text = re.sub(pattern, "***", text)
        return text

    def quoted(self, text: str) -> str:
        """The server's words, fit for an error. They may quote a key that is cut short or partly masked."""
        words = self.redacted(text).split()
        return " ".join("***" if any(end in word for end in self._key_ends) else word for word in words)[:500]

    def _judge(self, error: openai.APIError, body: Mapping[str, Any]) -> _Fault:
        if isinstance(error, openai.APIStatusError):
            return self._judge_status(error, prompt_of(body))
        if type(error.__cause__).__name__ == "ReadTimeout":  # the client's name for it hides which wait ended
            advice = "If it is only slow, raise KPGEN_TIMEOUT or lower KPGEN_CONCURRENCY."
            late = TimeoutError(f"no answer from {self.address} in {self._timeout:g} s. {advice}")
            return _Fault(late, TIMEOUT_RETRIES)
        cause = self.quoted(str(error.__cause__ or error))
        advice = "Check that the server is running, and OPENAI_BASE_URL."
        return _Fault(ConnectionError(f"no answer from {self.address} ({cause}). {advice}"), RETRIES)

    def _judge_status(self, error: openai.APIStatusError, prompt: str) -> _Fault:
        status, fields = error.status_code, _error_fields(error.body)
        message, code = str(fields.get("message") or error.body or ""), str(fields.get("code") or "")
        said = f"{self.address} answered {status}: {self.quoted(f'{message} {code}')}"
        # Only the server's own words count: a document may be about moderation, quotas or temperature.
        reason, details = (_without_quotes(text, prompt) for text in (f"{message} {code}", str(fields)))
        wait = _asked_wait(error.response.headers, details)
        advice = "Check OPENAI_API_KEY, and that its account may use this model."
        if status == 401:  # the server's words are left out, since they often quote part of the key
            return _Fault(PermissionError(f"{self.address} refused the key (401). {advice}"))
        if status == 402 or _NO_CREDIT.search(f"{reason} {fields.get('type')}"):
            return _Fault(PermissionError(f"the quota is used up; add credit and run again. {said}"))
        passes = (wait is not None or "PerMinute" in details) and not _LASTING_QUOTA.search(details)
        if _OVER_QUOTA.search(reason) and not passes:
            return _Fault(PermissionError(f"the quota is used up; raise it, or run again tomorrow. {said}"))
        if status == 404:
            return _Fault(OSError(f"check the model's name, and that OPENAI_BASE_URL ends in /v1. {said}"))
        if status == 429:
            advice = "the rate limit did not lift; run again later, or lower KPGEN_CONCURRENCY."
            return _Fault(OSError(f"{advice} {said}"), RATE_LIMIT_RETRIES, wait)
        is_broken = status >= 500 and not _UNSUPPORTED.search(reason)  # older llama.cpp rejects with a 500
        if is_broken or status in (408, 409, 424) or _OUTAGE.search(reason):
            return _Fault(RequestFailed(said), RETRIES, wait)
        if status in (400, 403) and (code in _FILTER_CODES or _FILTER_VERDICT.match(message)):
            return _Fault(Filtered(self.quoted(message)))
        if status == 403 and "logprobs" not in reason:
            other = "If other documents pass, a firewall objects to this one's text."
            return _Fault(RequestFailed(f"{said.rstrip('.')}. {advice} {other}"))
        return _Fault(Rejected(said, self.redacted(reason), str(fields.get("param") or "")))


def prompt_of(body: Mapping[str, Any]) -> str:
    return "\n".join(turn["content"] for turn in body["messages"])


def _timeout() -> float:
    value = os.environ.get("KPGEN_TIMEOUT", "").strip() or str(TIMEOUT)
    with suppress(ValueError):
        if 0 < float(value) < math.inf:
            return float(value)
    raise ValueError(f"KPGEN_TIMEOUT must be a number of seconds above 0, not {value!r}.")


def _error_fields(body: object) -> dict[str, Any]:
    """The message, code and details of an error. Gemini wraps them in a list."""
    if isinstance(body, list) and body and isinstance(body[0], dict):
        body = body[0].get("error", body[0])
    return body if isinstance(body, dict) else {}


def _without_quotes(text: str, prompt: str) -> str:
    """`text` without the passages that it repeats from `prompt`."""
    sent, words = re.findall(r"\w+", prompt), list(re.finditer(r"(?:\\n)*(\w+)", text))
    passages = {tuple(sent[at : at + QUOTE]) for at in range(len(sent))}
    characters = list(text)
    for at in range(len(words) - QUOTE + 1):
        if tuple(word[1] for word in words[at : at + QUOTE]) in passages:
            start, end = words[at].start(), words[at + QUOTE - 1].end()
            characters[start:end] = " " * (end - start)
    return "".join(characters)


def _however_escaped(character: str) -> str:
    """A pattern for `/` that also finds `\\/` and `\\u002F`, even in JSON that lies within JSON."""
    return rf"(?:\\{{0,7}}{re.escape(character)}|\\{{1,4}}u(?i:{ord(character):04x}))"


def _asked_wait(headers: Mapping[str, str], words: str = "") -> float | None:
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0, float(headers[name]) * seconds)
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    if told := _RETRY_IN.search(words):
        return float(told[1]) / (1000 if told[2] == "ms" else 1)
    return None
