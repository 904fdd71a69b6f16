"""What `generate` asks of a back end, and what it gets in return."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal, Protocol

from kpgen.generation.prompts import Chat

BackendName = Literal["local", "openai"]
Mode = Literal["exact", "fast"]
# stop: the list or the turn ended. length: the token limit. loop: stuck repeating.
# refusal: the model declined. empty: the document has no text, so no model was asked.
Finish = Literal["stop", "length", "loop", "refusal", "empty"]


@dataclass(frozen=True)
class Decoding:
    """How tokens are chosen. Temperature 0 is greedy, or beam search if `beams` gives a width."""

    temperature: float
    seed: int
    max_tokens: int
    stop_loops: bool
    beams: int = 0
    top_p: float = 1.0


@dataclass(frozen=True)
class Sample:
    """One reply. `text` includes the prefill; `logprob` is the raw sum over the `tokens` generated."""

    text: str
    logprob: float | None
    tokens: int | None
    finish: Finish
    shortened: bool = False  # the document was cut to fit the model's context
    served: str = ""  # a server's own name for the model, and its fingerprint
    weights: str = ""  # a hash of what that server lists of the model's weights


@dataclass(frozen=True)
class Job:
    """The samples, by number, that the store lacks for one prompt."""

    key: str
    chat: Chat
    numbers: tuple[int, ...]


@dataclass
class Usage:
    """What a run cost, or would cost. Stored samples cost nothing."""

    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0


class FixedTemperature(ValueError):
    """The model samples only at temperature 1."""


class Backend(Protocol):
    """A source of samples. Making one loads no weights and spends nothing."""

    @property
    def identity(self) -> dict[str, str]:
        """Everything about the model and its host that shapes a sample. It is stored, so holds no secret."""

    @property
    def own_prompt(self) -> Chat | None:
        """The prompt that this model expects, if it is not one that follows instructions."""

    def render(self, chat: Chat) -> str:
        """The prompt as the model will get it."""

    def estimate(self, jobs: Sequence[Job], decoding: Decoding) -> Usage:
        """The cost of `draw`, with every sample running to the token limit."""

    def draw(
        self, jobs: Sequence[Job], decoding: Decoding, usage: Usage
    ) -> Generator[tuple[Job, int, Sample]]:
        """Yield each sample with its number as soon as it ends, and add its cost to `usage`.

        A failure raises, after the samples that did end have been yielded.
        """


def stream_seed(seed: int, prompt: str, number: int) -> int:
    """The seed of one sample's own random stream, whatever else is drawn beside it."""
    return int.from_bytes(sha256(f"{seed}\0{number}\0{prompt}".encode()).digest()[:8])
