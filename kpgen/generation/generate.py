"""Prompt a language model for each document's keyphrases, paying only for what the store lacks."""

import logging
import time
from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from functools import wraps
from inspect import signature
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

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
from kpgen.generation.prompts import DEFAULT_PROMPT, GENRES, Chat, opening
from kpgen.generation.samples import samples_table
from kpgen.generation.store import Store, key

if TYPE_CHECKING:
    from kpgen.servers.served_model import ServedWeights

log = logging.getLogger(__name__)

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
MAX_SAMPLES = 1000
# Raise this whenever a change to drawing or stopping gives other samples under the same settings.
RULES = 1
TRIAL = 8  # documents drawn again first, to tell new weights from a fingerprint that merely varies
FIRST_POLL, LONGEST_POLL = 0.1, 5  # seconds between looks at what another call has drawn
EMPTY = Sample("", None, 0, "empty")


@pydantic.dataclasses.dataclass(config=ConfigDict(arbitrary_types_allowed=True))
class _Arguments:
    """What `generate` and `estimate` take, checked before anything is downloaded."""

    docs: Any
    model: str | Path = DEFAULT_MODEL
    prompt: str | Path | None = None
    n: Annotated[int, Field(gt=0, le=MAX_SAMPLES)] = 10
    temperature: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.8
    seed: int = 0
    _: KW_ONLY
    top_p: Annotated[float, Field(gt=0, le=1)] = 1.0
    max_tokens: PositiveInt = 500
    stop_loops: bool = True
    mode: Mode = "exact"
    backend: BackendName = "local"
    search: Literal["sample", "beam"] = "sample"
    system: str | None = None
    prefill: str | None = None
    examples: NonNegativeInt | pd.DataFrame = 0
    genre: str | None = None
    dtype: str = "auto"
    device: str = "auto"
    revision: str | None = None
    store: str | Path | None = None
    progress: bool = True


def _takes[**P, A, R](arguments: Callable[P, A]) -> Callable[[Callable[[A], R]], Callable[P, R]]:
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
        _complete(plan, usage, arguments.progress)
    except FixedTemperature:
        # A new plan, so that the samples are stored under the temperature that they were drawn at.
        log.warning(
            f"{arguments.model} rejects temperature {arguments.temperature}, "
            "so its samples are drawn at its own, 1."
        )
        plan = _plan(replace(arguments, temperature=1.0, n=plan.n))
        _complete(plan, usage, arguments.progress)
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
        usage=asdict(usage),
        model=plan.backend.identity,
        temperature=plan.decoding.temperature,
        prompt=plan.prompt,
    )
    return samples


@_takes(_Arguments)
def estimate(arguments: _Arguments) -> Usage:
    """What `generate` would cost on the same arguments, with every sample at the limit. Spends nothing."""
    plan = _plan(arguments)
    return plan.backend.estimate(plan.jobs(plan.chats), plan.decoding)


def is_random(search: str, temperature: float) -> bool:
    """Whether seed and temperature shape the samples. If not, all their values share the stored ones."""
    return search != "beam" and temperature != 0


@dataclass
class _Plan:
    docs: pd.DataFrame
    backend: Backend
    prompt: dict[str, str]  # its name and wording, for the caller
    decoding: Decoding
    n: int
    store: Store
    keys: dict[str, str | None]  # each document's prompt; an empty document has none
    chats: dict[str, Chat]
    weights: ServedWeights | None  # a local model's revision is in the store's key instead
    found: dict[tuple[str, int], Sample] = field(default_factory=dict)

    def read(self, prompts: Collection[str]) -> dict[tuple[str, int], Sample]:
        return self.store.read(prompts, self.weights.judge()) if self.weights else self.store.read(prompts)

    def jobs(self, prompts: Collection[str]) -> list[Job]:
        """What is still missing for these prompts."""
        missing = {k: tuple(i for i in range(self.n) if (k, i) not in self.found) for k in prompts}
        return [Job(k, self.chats[k], numbers) for k, numbers in missing.items() if numbers]

    def outdated(self) -> list[str]:
        """The prompts that lack samples only because the stored ones are of other weights."""
        stored = self.store.read([job.key for job in self.jobs(self.chats)])
        return sorted({k for k, number in stored.keys() - self.found.keys() if number < self.n})


def _plan(s: _Arguments) -> _Plan:
    docs = readable(as_documents(s.docs))
    examples = worked_examples(s.examples, docs, s.prompt)
    opening(DEFAULT_PROMPT if s.prompt is None else s.prompt, s.genre or "science")  # fail before a download
    backend = _backend(s)
    prompt = s.prompt or backend.own_prompt or DEFAULT_PROMPT
    openings = {genre: opening(prompt, s.genre or genre, examples, s.prefill, s.system) for genre in GENRES}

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
        n, decoding = s.n, Decoding(s.temperature, s.seed, s.max_tokens, s.stop_loops, top_p=s.top_p)
    else:
        n = s.n if s.search == "beam" else 1  # one beam is greedy search
        decoding = Decoding(0.0, 0, s.max_tokens, s.stop_loops, beams=n if n > 1 else 0)
    settings = {
        **backend.identity,
        **asdict(decoding),
        "prefill": openings["science"].prefill,
        "rules": RULES,
    }
    if decoding.top_p == 1:  # it cuts nothing, so it is no part of the key
        del settings["top_p"]
    store = Store(settings, s.store)
    name, shared = "own" if isinstance(prompt, Chat) else str(prompt), openings["science"]
    wording = {"name": name, "system": shared.system, "user": shared.user}
    plan = _Plan(docs, backend, wording, decoding, n, store, keys, chats, None)
    if s.backend == "openai":
        from kpgen.servers.served_model import ServedWeights

        plan.weights = ServedWeights(str(s.model), store.folder)
    plan.found = plan.read(chats)
    return plan


def _complete(plan: _Plan, usage: Usage, progress: bool) -> None:
    """Draw what the store lacks, and then what it holds only from weights that the server has replaced."""
    if not plan.weights:
        return _draw_missing(plan, plan.chats, usage, progress)
    name = plan.backend.identity["model"]
    if plan.weights.look_up(will_draw=bool(plan.jobs(plan.chats))):
        plan.found = plan.read(plan.chats)
    outdated = set(plan.outdated())
    if new := [job.key for job in plan.jobs(plan.chats) if job.key not in outdated]:
        _draw_missing(plan, new, usage, progress)
        plan.found = plan.read(plan.chats)  # the answers have shown what the server holds now
    if again := plan.outdated():
        log.warning(
            f"The model or fingerprint behind {name!r} has changed since {len(again)} of these documents "
            "were stored, so they are asked for again."
        )
        _draw_missing(plan, again[:TRIAL], usage, progress)
        plan.found = plan.read(plan.chats)
    _draw_missing(plan, plan.chats, usage, progress)
    used = (sample for (_, number), sample in plan.found.items() if number < plan.n)
    if len(served := sorted({sample.served for sample in used} - {""})) > 1:
        log.warning(f"The server answered for {name!r} under several fingerprints: {', '.join(served[:5])}.")


def _draw_missing(plan: _Plan, prompts: Collection[str], usage: Usage, progress: bool) -> None:
    """Draw these prompts' missing samples, but wait for those that another call is drawing."""
    poll = FIRST_POLL
    while missing := [job.key for job in plan.jobs(prompts)]:
        with plan.store.claim(missing) as mine:
            plan.found |= plan.read(missing)  # after the claim, since another call may just have ended
            if jobs := plan.jobs([prompt for prompt in missing if prompt in mine]):
                _draw(plan, jobs, usage, progress)
        if plan.jobs(prompts := [prompt for prompt in missing if prompt not in mine]):
            if poll == FIRST_POLL:
                log.warning(f"Another call is drawing {len(prompts)} of these documents; waiting for it.")
            time.sleep(poll)
            poll = min(2 * poll, LONGEST_POLL)


def _draw(plan: _Plan, jobs: list[Job], usage: Usage, progress: bool) -> None:
    missing = sum(len(job.numbers) for job in jobs)
    with (
        plan.store.writer() as write,
        closing(plan.backend.draw(jobs, plan.decoding, usage)) as drawn,
        tqdm(total=missing, desc="Generating", unit=" samples", smoothing=0, disable=not progress) as bar,
    ):

        def keep(job: Job, number: int, sample: Sample) -> None:
            sample = plan.weights.note(sample) if plan.weights else sample
            write(job.key, number, sample)
            plan.found[job.key, number] = sample
            bar.update()

        try:
            for each in drawn:
                keep(*each)
        except KeyboardInterrupt as interrupt:
            # If it struck here, the back end has not heard of it, and may hold answers that are paid for.
            for each in chain([drawn.throw(interrupt)], drawn):
                keep(*each)
            raise


def _backend(s: _Arguments) -> Backend:
    # Imported here, since each takes seconds to import and a run needs only one.
    if s.backend == "local":
        from kpgen.engine.local_model import LocalBackend

        return LocalBackend(s.model, s.revision, s.dtype, s.device, s.mode)
    if (s.mode, s.dtype, s.device, s.revision) != ("exact", "auto", "auto", None):
        raise ValueError(
            "mode, dtype, device and revision are the server's to choose under backend='openai'."
        )
    from kpgen.servers.served_model import OpenAIBackend

    return OpenAIBackend(str(s.model))
