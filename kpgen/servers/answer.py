"""From a server's answer to samples. A choice that failed, or has no text, gives none."""

from pydantic import BaseModel, ValidationError

from kpgen.generation.backend import Finish, Sample
from kpgen.generation.parser import join
from kpgen.generation.stopping import is_looping
from kpgen.servers.server import RequestFailed

PLACEHOLDER = -9999  # OpenAI's mark for a token outside the likeliest twenty
UNLIKELY = -10.0  # what such a token counts as: rare, yet not enough to swamp the sample's mean
_FAILED = ("error", "abort", "tool_calls", "function_call")


class _Token(BaseModel):
    logprob: float | None = None


class _Logprobs(BaseModel):
    content: list[_Token] | None = None


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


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


class Answer(BaseModel):
    """The parts of a chat completion that matter here. Servers leave out or null most of them."""

    choices: list[_Choice] = []
    error: object = None  # how gateways report a failure behind status 200
    model: str | None = None
    system_fingerprint: str | None = None
    usage: _Usage | None = None
    timings: object = None

    @classmethod
    def read(cls, text: str) -> "Answer":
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

    def samples(self, prefill: str, stop_loops: bool, shortened: bool) -> list[Sample]:
        served = " ".join(filter(None, [self.model, self.system_fingerprint]))
        samples = []
        for choice in self.choices:
            message = choice.message or _Message()
            finish: Finish = "length" if choice.finish_reason == "length" else "stop"
            text = join(prefill, message.content) if message.content else ""
            if message.refusal or choice.finish_reason == "content_filter":
                text, finish = message.refusal or "", "refusal"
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
