"""The Chat Completions protocol: how an answer becomes samples, and which request a server will take."""

import re
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ValidationError

from kpgen.generation.backend import Decoding, Finish, FixedTemperature, Sample
from kpgen.generation.parser import join
from kpgen.generation.prompts import Chat
from kpgen.generation.stopping import is_looping
from kpgen.servers.client import Rejected, RequestFailed

PLACEHOLDER = -9999  # OpenAI's mark for a token outside the likeliest twenty
UNLIKELY = -10.0  # what such a token counts as: rare, yet not enough to swamp the sample's mean
FILTERED = "The content filter withheld the reply."
_FAILED = ("error", "abort", "tool_calls", "function_call")
MOST_CHOICES = 128  # OpenAI's limit on n
SURE_TO_FIT = 2000  # characters of a document
# vLLM, llama.cpp and Ollama cut the distribution unless told not to. Each ignores the others' names.
_UNTRUNCATED = {"top_p": 1, "top_k": 0, "min_p": 0, "repeat_penalty": 1, "repetition_penalty": 1}
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
_CONTINUE = {"continue_final_message": True, "add_generation_prompt": False}
_EXTRAS = {*_UNTRUNCATED, *_NO_THINKING, *_CONTINUE, "reasoning_effort"}
_OPENAI_MODEL = re.compile(r"(?:openai/)?(?:gpt-(?!oss)\d|chatgpt|o\d)")
_ABOUT_N = re.compile(r"n_cmpl|completion choice|multiple (?:choices|completions)|candidate", re.IGNORECASE)
_BOUND = re.compile(r"\b(\d{1,3})\b( \(exclusive)?")
_ABOUT_PREFILL = re.compile(r"prefill|\bassistant\b|(?:last|final) (?:message|role)", re.IGNORECASE)
_ABOUT_THINKING = re.compile(r"reasoning|think", re.IGNORECASE)
_ABOUT_SYSTEM = re.compile(r"system (?:role|message|prompt)|'system'|roles must alternate", re.IGNORECASE)


class _Token(BaseModel):
    logprob: float | None = None


class _Logprobs(BaseModel):
    content: list[_Token] | None = None


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None
    reasoning: object = None  # Ollama and vLLM
    reasoning_content: object = None  # llama.cpp


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None

    @property
    def tokens(self) -> list[_Token]:
        return (self.logprobs.content if self.logprobs else None) or []


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(BaseModel):
    """The parts of a chat completion that matter here. Servers leave out or null most of them."""

    choices: list[_Choice] = []
    error: object = None  # how gateways report a failure behind status 200
    model: str | None = None
    system_fingerprint: str | None = None
    usage: _Usage | None = None
    timings: object = None

    @classmethod
    def read(cls, text: str) -> Completion:
        try:
            return cls.model_validate_json(text)
        except ValidationError:
            raise RequestFailed("the answer is not a chat completion. Check OPENAI_BASE_URL.") from None

    @property
    def prompt_tokens(self) -> int:
        return (self.usage.prompt_tokens if self.usage else None) or 0

    @property
    def completion_tokens(self) -> int:
        # llama.cpp reports the tokens of only one of its choices.
        reported = (self.usage.completion_tokens if self.usage else None) or 0
        return max(reported, sum(len(choice.tokens) for choice in self.choices))

    @property
    def is_cut_off(self) -> bool:
        return any(choice.finish_reason == "length" for choice in self.choices)

    @property
    def has_thinking(self) -> bool:
        messages = (choice.message for choice in self.choices if choice.message)
        return any(m.reasoning or m.reasoning_content or "<think>" in (m.content or "") for m in messages)

    def samples(
        self, prefill: str, stop_loops: bool, shortened: bool, redacted: Callable[[str], str]
    ) -> list[Sample]:
        """One for each choice, but none for a choice that failed or has no text."""
        served = redacted(" ".join(filter(None, [self.model, self.system_fingerprint])))
        samples = []
        for choice in self.choices:
            message = choice.message or _Message()
            finish: Finish = "length" if choice.finish_reason == "length" else "stop"
            text = join(prefill, redacted(message.content)) if message.content else ""
            if message.refusal or choice.finish_reason == "content_filter":
                text, finish = redacted(message.refusal or FILTERED), "refusal"
            elif choice.finish_reason in _FAILED or not (message.content or "").strip():
                continue
            elif stop_loops and is_looping(text):
                finish = "loop"
            tokens = len(choice.tokens) or (self.completion_tokens if len(self.choices) == 1 else 0)
            samples.append(Sample(text, _logprob(choice.tokens), tokens or None, finish, shortened, served))
        return samples


def _logprob(tokens: list[_Token]) -> float | None:
    known = [token.logprob for token in tokens if token.logprob is not None and token.logprob > PLACEHOLDER]
    if not any(known):  # none, or zeros from a server that only fills the field
        return None
    return min(0.0, sum(known)) + UNLIKELY * (len(tokens) - len(known))


class Dialect:
    """The part of the protocol that one server takes.

    It starts from all that the method asks for, and gives up only what the server rejects.
    """

    def __init__(self, model: str, decoding: Decoding, hosted: bool) -> None:
        self.model, self._hosted = model, hosted
        self.concessions: list[str] = []  # what was given up, in words for the user
        self._most_choices = MOST_CHOICES
        self.settled = False  # a request has succeeded
        self._folds_system = self._tried_no_reasoning = False
        closed = hosted or _OPENAI_MODEL.match(model)  # OpenAI's own models take no prefill
        # Reasoning models reject the older name, and Ollama silently ignores the newer one.
        self._limits = sorted(["max_completion_tokens", "max_tokens"], reverse=not closed)
        self._fields: dict[str, Any] = {
            "temperature": decoding.temperature,
            self._limits[0]: decoding.max_tokens,
            "logprobs": True,
            "seed": None,
        }
        if not hosted:  # llama.cpp reads top_logprobs=0 as no log-probabilities, and none as 20
            self._fields |= {"top_logprobs": 1} | _UNTRUNCATED
        self._top_p = decoding.top_p
        if decoding.top_p < 1:
            self._fields["top_p"] = decoding.top_p
        if not closed:
            self._fields |= _NO_THINKING | _CONTINUE

    def most_choices(self, chat: Chat) -> int:
        # llama.cpp can abort on an over-long prompt with n > 1, and only an answer shows what a server is.
        is_risky = not (self._hosted or self.settled) and len(chat.title) + len(chat.abstract) > SURE_TO_FIT
        return 1 if is_risky else self._most_choices

    def settle(self, answer: Completion, asked: int) -> None:
        """Learn from an answer to a request for `asked` samples."""
        self.settled = True
        if answer.timings:  # llama.cpp, whose own cache spares it most of a repeated prompt
            self._most_choices = 1
        elif len(answer.choices) < asked:
            self._ask_at_most(len(answer.choices))

    def stop_thinking(self, answer: Completion) -> bool:
        """Whether to ask again, since the model thought. Ollama ignores `chat_template_kwargs`."""
        if self.settled or self._tried_no_reasoning or not answer.has_thinking:
            return False
        self._turn_reasoning_off()
        return True

    def prefill(self, chat: Chat) -> str:
        return chat.prefill if _CONTINUE.keys() <= self._fields.keys() else ""

    def body(self, chat: Chat, n: int, seed: int) -> dict[str, Any]:
        messages, fields = chat.messages(has_system=not self._folds_system), dict(self._fields)
        if prefill := self.prefill(chat):
            messages.append({"role": "assistant", "content": prefill})
        else:
            fields = {name: value for name, value in fields.items() if name not in _CONTINUE}
        if "seed" in fields:
            fields["seed"] = seed
        if n > 1:  # some models reject even n=1
            fields["n"] = n
        return {"model": self.model, "messages": messages, **fields}

    def adapt(self, rejection: Rejected, body: dict[str, Any]) -> bool:
        """Learn from the rejection of `body`, and say whether to ask again."""
        reason = rejection.reason
        mentioned = set(re.findall(r"(?<![\\\w-])\w+", reason.lower())) & body.keys()
        named = {rejection.parameter} & body.keys() - {"messages", "model"} or mentioned
        if "n" in body and ("n" in named or _ABOUT_N.search(reason)):
            bounds = [int(k) - bool(is_open) for k, is_open in _BOUND.findall(reason)]
            self._ask_at_most(max((k for k in bounds if 0 < k < body["n"]), default=1))
            return True
        if self.settled:  # then the document is at fault, and all samples must be drawn alike
            return False
        if self._top_p < 1 and "top_p" in named | mentioned:
            return False
        if "temperature" in named:
            # Anthropic takes a temperature or a top_p. Ours cuts nothing, so it is the one to go.
            return self._drop(mentioned & _UNTRUNCATED.keys()) or self._keep_temperature()
        if "reasoning_effort" in body and _ABOUT_THINKING.search(f"{reason} {rejection.parameter}"):
            return self._drop({"reasoning_effort"})
        if self._limits[0] in named:
            if len(self._limits) == 1:
                return False
            refused = self._limits.pop(0)
            self._fields[self._limits[0]] = self._fields.pop(refused)
            return True
        if _ABOUT_SYSTEM.search(reason) and not self._folds_system:
            self.concessions.append("The model has no system role, so that text opens the user's turn.")
            self._folds_system = True
            return True
        if named & _CONTINUE.keys() or _ABOUT_PREFILL.search(reason):
            named |= _CONTINUE.keys()
        if "logprobs" in named:
            named.add("top_logprobs")
        # A server that names nothing may be balking at what OpenAI's own protocol lacks.
        return self._drop((named & self._fields.keys() or _EXTRAS) & body.keys())

    def _drop(self, names: set[str]) -> bool:
        # The samples are stored under the user's top_p, so without it there are none.
        if dropped := names & self._fields.keys() - ({"top_p"} if self._top_p < 1 else set()):
            self._fields = {name: value for name, value in self._fields.items() if name not in dropped}
            labels = sorted({"the prefill" if name in _CONTINUE else name for name in dropped})
            self.concessions.append(f"The server rejected {', '.join(labels)}; going on without.")
        return bool(dropped)

    def _ask_at_most(self, n: int) -> None:
        if n < self._most_choices:
            self._most_choices = n
            self.concessions.append(f"The server gives {n} sample(s) a request, so prompts are sent again.")

    def _keep_temperature(self) -> bool:
        if self._fields["temperature"] == 1:  # the default, so leaving it out changes nothing
            del self._fields["temperature"]
        elif not self._tried_no_reasoning:  # some models take one when they do not reason
            self.concessions.append("The model rejected the temperature, so its reasoning is turned off.")
            self._turn_reasoning_off()
        else:
            raise FixedTemperature(f"{self.model} does not take this temperature. Pass temperature=1.")
        return True

    def _turn_reasoning_off(self) -> None:
        self._tried_no_reasoning, self._fields["reasoning_effort"] = True, "none"
