"""One server, through the official client: its address, its key, and the only layer of retries."""

import os
import random
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from threading import Event
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import openai

OPENAI = "https://api.openai.com/v1"
RETRIES, RATE_LIMIT_RETRIES = 3, 6
FIRST_WAIT, LONGEST_WAIT = 0.5, 120  # seconds
_NO_CREDIT = re.compile(
    r"insufficient.quota|exceeded your current quota|billing_|credit balance", re.IGNORECASE
)
FILTERED = re.compile(r"content.(?:filter|policy)|invalid_prompt|moderation|flagged", re.IGNORECASE)
_UNSUPPORTED = re.compile(r"only one completion|unsupported|not supported", re.IGNORECASE)


class RequestFailed(OSError):
    """One request came to nothing. Others may still succeed."""


class Rejected(RequestFailed):
    """The server will not take the request as it is. `reason` is in its own words."""

    def __init__(self, message: str, reason: str, parameter: str) -> None:
        super().__init__(message)
        self.reason, self.parameter = reason, parameter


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
        self._secrets = [key, parts.password or "", *query.values()]
        self._key_ends = [key[:8], key[-12:]] if len(key) >= 16 else []
        # The client's own retries would multiply ours, wait out an exhausted quota and ignore Ctrl-C.
        self._client = openai.OpenAI(
            base_url=parts._replace(query="").geturl(),
            api_key=key or "none",
            default_query=query,
            max_retries=0,
        )

    def close(self) -> None:
        self.stopped.set()
        self._client.close()

    def complete(self, body: Mapping[str, Any]) -> str:
        """The answer to one chat request, as JSON text.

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
                failure, retries, wait = self._judge(error)
            else:
                self._answers += 1
                return self._redacted(response.text, shortest=16)  # a short key may be an ordinary word
            if retries == RATE_LIMIT_RETRIES and answers != self._answers:
                failures, answers = 0, self._answers  # others are getting through, so our turn will come
            if wait is None:
                wait = FIRST_WAIT * 2**failures * random.uniform(0.75, 1.25)
            failures += 1
            if failures > retries or wait > LONGEST_WAIT or self.stopped.wait(wait):
                raise failure

    def quoted(self, text: str) -> str:
        """The server's words, fit for an error. They may quote a key that is cut short or partly masked."""
        words = self._redacted(text, shortest=4).split()
        return " ".join("***" if any(end in word for end in self._key_ends) else word for word in words)[:500]

    def _judge(self, error: openai.APIError) -> tuple[OSError, int, float | None]:
        """What to raise, after how many retries, and the wait that the server asks for."""
        if not isinstance(error, openai.APIStatusError):
            cause = self.quoted(str(error.__cause__ or error))
            advice = "Check that the server is running, and OPENAI_BASE_URL."
            return ConnectionError(f"no answer from {self.address} ({cause}). {advice}"), RETRIES, None
        status, body = error.status_code, error.body
        words = body.get("message", body) if isinstance(body, dict) else body
        reason = self.quoted(f"{words or ''} {error.code or ''}")
        said = f"{self.address} answered {status}: {reason}"
        wait = _asked_wait(error.response.headers)
        # For 401 and 403 the server's words are left out: they often quote part of the key.
        advice = "Check OPENAI_API_KEY, and that it may use this model."
        if status == 401:
            return PermissionError(f"{self.address} refused the key (401). {advice}"), 0, None
        if status == 402 or _NO_CREDIT.search(f"{reason} {error.type}"):
            return PermissionError(f"the quota is used up; add credit and run again. {said}"), 0, None
        if status == 403 and "logprobs" not in reason and not FILTERED.search(reason):
            other = "If other documents pass, a firewall objects to this one's text."
            return RequestFailed(f"{self.address} refused the request (403). {advice} {other}"), 0, None
        if status == 404:
            return OSError(f"check the model's name, and that OPENAI_BASE_URL ends in /v1. {said}"), 0, None
        if status == 429:
            advice = "the rate limit did not lift; run again later, or lower KPGEN_CONCURRENCY."
            return OSError(f"{advice} {said}"), RATE_LIMIT_RETRIES, wait
        # Older llama.cpp servers reject a parameter with a 500.
        if status in (408, 409) or (status >= 500 and not _UNSUPPORTED.search(reason)):
            return RequestFailed(said), RETRIES, wait
        return Rejected(said, reason, str(error.param or "")), 0, None

    def _redacted(self, text: str, shortest: int) -> str:
        for secret in self._secrets:
            if len(secret) >= shortest:
                text = re.sub("".join(map(_however_escaped, secret)), "***", text)
        return text


def _however_escaped(character: str) -> str:
    """A pattern for `/` that also finds `\\/` and `\\u002F`, even in JSON that lies within JSON."""
    return rf"(?:\\{{0,7}}{re.escape(character)}|\\{{1,4}}u(?i:{ord(character):04x}))"


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0, float(headers[name]) * seconds)
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
