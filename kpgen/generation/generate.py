"""Prompt a language model for each document's keyphrases, paying only for what the store lacks."""

import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import KW_ONLY, asdict, dataclass, replace
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Annotated, Any, Literal, ParamSpec, TypeVar, cast

import pandas as pd
import pydantic
from pydantic import ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError
from tqdm import tqdm

from kpgen.corpus.documents import as_documents, readable, with_hashes
from kpgen.generation.backend import (
    Backend,
    BackendName,
    Decoding,
    FixedTemperature,
    Job,
    Mode,
    Sample,
    Usage,
)
from kpgen.generation.examples import worked_examples
from kpgen.generation.prompts import GENRES, opening
from kpgen.generation.samples import samples_table
from kpgen.generation.store import Store, key

log = logging.getLogger(__name__)

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
# Small models spell `["` as one token, and after a bare `[` they mostly echo the format line.
DEFAULT_PREFILL = '["'
MAX_SAMPLES = 1000
# Raise this whenever a change to drawing or stopping gives other samples under the same settings.
RULES = 1
EMPTY = Sample("", None, 0, "empty")


@pydantic.dataclasses.dataclass(config=ConfigDict(arbitrary_types_allowed=True))
class _Arguments:
    """What `generate` and `estimate` take, checked before anything is downloaded."""

    docs: Any
    model: str | Path = DEFAULT_MODEL
    prompt: str | Path = "baseline"
    n: Annotated[int, Field(gt=0, le=MAX_SAMPLES)] = 10
    temperature: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.8
    seed: int = 0
    _: KW_ONLY
    max_tokens: PositiveInt = 500
    stop_loops: bool = True
    mode: Mode = "exact"
    backend: BackendName = "local"
    search: Literal["sample", "beam"] = "sample"
    prefill: str | None = None
    examples: NonNegativeInt | pd.DataFrame = 0
    genre: str | None = None
    dtype: str = "auto"
    device: str = "auto"
    revision: str | None = None
    store: str | Path | None = None
    progress: bool = True


P, A, R = ParamSpec("P"), TypeVar("A"), TypeVar("R")


def _takes(arguments: Callable[P, A]) -> Callable[[Callable[[A], R]], Callable[P, R]]:
    """Give a function the fields of a dataclass as its signature, for callers, `help` and type checkers."""

    def decorate(function: Callable[[A], R]) -> Callable[P, R]:
        public = signature(arguments).replace(return_annotation=signature(function).return_annotation)

        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            try:  # by name, so that an error can give it
                checked = cast(Callable[..., A], arguments)(**public.bind(*args, **kwargs).arguments)
            except ValidationError as error:
                fault = error.errors()[0]
                raise ValueError(f"{fault['loc'][0]}={fault['input']!r:.80}: {fault['msg']}.") from None
            return function(checked)

        call.__dict__["__signature__"] = public
        return call

    return decorate


@_takes(_Arguments)
def generate(arguments: _Arguments) -> pd.DataFrame:
    """`n` samples for each document, as a table of id, sample, text, logprob, tokens, finish and phrases.

    Temperature 0 is greedy and gives one sample; `search="beam"` gives the `n` beams of that width.
    `attrs["usage"]` says what the call cost. docs/generation.md describes every setting.
    """
    plan, usage = _plan(arguments), Usage()
    try:
        _draw(plan, usage, arguments.progress)
    except FixedTemperature:
        # A new plan, so that the samples are stored under the temperature that they were drawn at.
        log.warning(
            f"{arguments.model} rejects temperature {arguments.temperature}, "
            "so its samples are drawn at its own, 1."
        )
        plan = _plan(replace(arguments, temperature=1.0, n=plan.n))
        _draw(plan, usage, arguments.progress)
    samples = samples_table(
        (id_, number, plan.found[prompt_key, number] if prompt_key else EMPTY)
        for id_, prompt_key in plan.keys.items()
        for number in range(plan.n)
    )
    samples["temperature"] = plan.decoding.temperature
    samples = with_hashes(samples, plan.docs)
    if len(shortened := samples["id"][samples["shortened"]].unique()):
        log.warning(f"Shortened {len(shortened)} document(s) to fit the model: {', '.join(shortened[:10])}.")
    samples.attrs.update(
        usage=asdict(usage), model=plan.backend.identity, temperature=plan.decoding.temperature
    )
    return samples


@_takes(_Arguments)
def estimate(arguments: _Arguments) -> Usage:
    """What `generate` would cost on the same arguments, with every sample at the limit. Spends nothing."""
    plan = _plan(arguments)
    return plan.backend.estimate(plan.jobs, plan.decoding)


def is_random(search: str, temperature: float) -> bool:
    """Whether seed and temperature shape the samples. If not, all their values share the stored ones."""
    return search != "beam" and temperature != 0


@dataclass
class _Plan:
    docs: pd.DataFrame
    backend: Backend
    decoding: Decoding
    n: int
    store: Store
    keys: dict[str, str | None]  # each document's prompt; an empty document has none
    found: dict[tuple[str, int], Sample]
    jobs: list[Job]


def _plan(s: _Arguments) -> _Plan:
    docs = readable(as_documents(s.docs))
    examples = worked_examples(s.examples, docs, s.prompt)
    prefill = DEFAULT_PREFILL if s.prefill is None else s.prefill
    openings = {genre: opening(s.prompt, s.genre or genre, examples, prefill) for genre in GENRES}
    backend = _backend(s)

    chats, keys = {}, dict.fromkeys(docs["id"].tolist())
    genres = docs["genre"].tolist() if "genre" in docs else [None] * len(docs)
    columns = (docs[column].tolist() for column in ("id", "title", "abstract"))
    for id_, title, abstract, genre in zip(*columns, genres, strict=True):
        if (title + abstract).strip():
            shared = openings["news" if str(genre).strip().lower() == "news" else "science"]
            chat = replace(shared, title=title, abstract=abstract)
            keys[id_] = prompt_key = key(backend.render(chat))
            chats[prompt_key] = chat

    if is_random(s.search, s.temperature):
        n, decoding = s.n, Decoding(s.temperature, s.seed, s.max_tokens, s.stop_loops)
    else:
        n = s.n if s.search == "beam" else 1  # one beam is greedy search
        decoding = Decoding(0.0, 0, s.max_tokens, s.stop_loops, beams=n if n > 1 else 0)
    store = Store({**backend.identity, **asdict(decoding), "prefill": prefill, "rules": RULES}, s.store)
    found = store.read(chats)
    jobs = [Job(k, chat, tuple(i for i in range(n) if (k, i) not in found)) for k, chat in chats.items()]
    return _Plan(docs, backend, decoding, n, store, keys, found, [job for job in jobs if job.numbers])


def _draw(plan: _Plan, usage: Usage, progress: bool) -> None:
    if not plan.jobs:
        return
    missing = sum(len(job.numbers) for job in plan.jobs)
    with (
        plan.store.writer() as write,
        closing(plan.backend.draw(plan.jobs, plan.decoding, usage)) as drawn,
        tqdm(total=missing, desc="Generating", unit=" samples", smoothing=0, disable=not progress) as bar,
    ):
        for job, number, sample in drawn:
            write(job.key, number, sample)
            plan.found[job.key, number] = sample
            bar.update()


def _backend(s: _Arguments) -> Backend:
    # Imported here, since each takes seconds to import and a run needs only one.
    if s.backend == "local":
        from kpgen.engine.backend import LocalBackend

        return LocalBackend(s.model, s.revision, s.dtype, s.device, s.mode)
    if (s.mode, s.dtype, s.device, s.revision) != ("exact", "auto", "auto", None):
        raise ValueError(
            "mode, dtype, device and revision are the server's to choose under backend='openai'."
        )
    from kpgen.servers.backend import OpenAIBackend

    return OpenAIBackend(str(s.model))
