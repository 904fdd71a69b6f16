"""From the arguments of `generate` to its prompts, and to which of their samples the store lacks."""

from collections.abc import Collection
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import pandas as pd
import pydantic
from pydantic import ConfigDict, Field, NonNegativeInt, PositiveInt

from kpgen.corpus.documents import as_documents, readable
from kpgen.generation.backend import (
    Backend,
    BackendName,
    Decoding,
    Job,
    Mode,
    Sample,
)
from kpgen.generation.examples import worked_examples
from kpgen.generation.prompts import DEFAULT_PROMPT, GENRES, Chat, opening
from kpgen.generation.recall import Model, Notes
from kpgen.generation.store import Store, key

if TYPE_CHECKING:
    from kpgen.servers.served_model import ServedWeights

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
MAX_SAMPLES = 1000
# Raise this whenever a change to drawing or stopping gives other samples under the same settings.
RULES = 1


@pydantic.dataclasses.dataclass(config=ConfigDict(arbitrary_types_allowed=True))
class Arguments:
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


def is_random(search: str, temperature: float) -> bool:
    """Whether seed and temperature shape the samples. If not, all their values share the stored ones."""
    return search != "beam" and temperature != 0


@dataclass
class Plan:
    identity: dict[str, str]  # the back end's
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


class Planner:
    """A call's documents and examples, which are checked before any model is downloaded."""

    def __init__(self, s: Arguments) -> None:
        self.s, self.docs = s, readable(as_documents(s.docs))
        self.examples = worked_examples(s.examples, self.docs, s.prompt)
        opening(DEFAULT_PROMPT if s.prompt is None else s.prompt, s.genre or "science")

    def planned(self) -> tuple[Backend, Plan]:
        backend = _backend(self.s)
        model = Model(backend.identity, backend.own_prompt)
        chats = self._chats(model)
        return backend, self._plan(model, chats, [key(backend.render(chat)) for chat in chats.values()])

    def recalled(self) -> Plan | None:
        """The plan of the same call made before, if the store still has all its samples."""
        from kpgen.engine.hub import pinned

        if self.s.backend != "local":
            return None
        notes = self._notes(*pinned(self.s.model, self.s.revision))
        if not (model := notes.model()):
            return None
        chats = self._chats(model)
        if not (keys := notes.keys(list(chats.values()))):
            return None
        plan = self._plan(model, chats, keys)
        return None if plan.jobs(plan.chats) else plan

    def note(self, backend: Backend, plan: Plan) -> None:
        if self.s.backend == "local":
            model, keys = Model(plan.identity, backend.own_prompt), filter(None, plan.keys.values())
            # The version that was drawn from, since its folder may have changed in the meantime.
            notes = self._notes(plan.identity["model"], plan.identity["revision"])
            notes.write(model, list(self._chats(model).values()), list(keys))

    def _notes(self, name: str, revision: str) -> Notes:
        return Notes(self.s.store, name, revision, self.s.dtype, self.s.device, self.s.mode)

    def _opening(self, model: Model, genre: str) -> Chat:
        s, prompt = self.s, self.s.prompt or model.own_prompt or DEFAULT_PROMPT
        return opening(prompt, s.genre or genre, self.examples, s.prefill, s.system)

    def _chats(self, model: Model) -> dict[str, Chat]:
        """By id. An empty document has none."""
        docs, openings = self.docs, {genre: self._opening(model, genre) for genre in GENRES}
        genres = docs["genre"].tolist() if "genre" in docs else [None] * len(docs)
        kinds = ["news" if str(genre).strip().lower() == "news" else "science" for genre in genres]
        columns = (docs[column].tolist() for column in ("id", "title", "abstract"))
        return {
            id_: replace(openings[kind], title=title, abstract=abstract)
            for id_, title, abstract, kind in zip(*columns, kinds, strict=True)
            if (title + abstract).strip()
        }

    def _plan(self, model: Model, chats: dict[str, Chat], keys: list[str]) -> Plan:
        s, shared = self.s, self._opening(model, "science")
        n, decoding = _decoding(s)
        settings = {**model.identity, **asdict(decoding), "prefill": shared.prefill, "rules": RULES}
        if decoding.top_p == 1:  # it cuts nothing, so it is no part of the key
            del settings["top_p"]
        store = Store(settings, s.store)
        name = str(s.prompt or ("own" if model.own_prompt else DEFAULT_PROMPT))
        wording = {"name": name, "system": shared.system, "user": shared.user}
        by_id = dict.fromkeys(self.docs["id"].tolist()) | dict(zip(chats, keys, strict=True))
        by_key = dict(zip(keys, chats.values(), strict=True))
        plan = Plan(model.identity, wording, decoding, n, store, by_id, by_key, None)
        if s.backend == "openai":
            from kpgen.servers.served_model import ServedWeights

            plan.weights = ServedWeights(str(s.model), store.folder)
        plan.found = plan.read(by_key)
        return plan


def _decoding(s: Arguments) -> tuple[int, Decoding]:
    """How many samples a document gets, and how their tokens are chosen."""
    if is_random(s.search, s.temperature):
        return s.n, Decoding(s.temperature, s.seed, s.max_tokens, s.stop_loops, top_p=s.top_p)
    n = s.n if s.search == "beam" else 1  # one beam is greedy search
    return n, Decoding(0.0, 0, s.max_tokens, s.stop_loops, beams=n if n > 1 else 0)


def _backend(s: Arguments) -> Backend:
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
