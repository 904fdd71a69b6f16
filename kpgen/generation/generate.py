"""Prompt a language model for each document's keyphrases, paying only for what the store lacks."""

import logging
import time
from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import asdict, replace
from functools import wraps
from inspect import signature
from itertools import chain
from typing import cast

import pandas as pd
from pydantic import ValidationError
from tqdm import tqdm

from kpgen.corpus.documents import with_hashes
from kpgen.generation.backend import Backend, FixedTemperature, Job, Sample, Usage
from kpgen.generation.plan import Arguments, Plan, Planner
from kpgen.generation.samples import samples_table

log = logging.getLogger(__name__)

TRIAL = 8  # documents drawn again first, to tell new weights from a fingerprint that merely varies
FIRST_POLL, LONGEST_POLL = 0.1, 5  # seconds between looks at what another call has drawn
EMPTY = Sample("", None, 0, "empty")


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


@_takes(Arguments)
def generate(arguments: Arguments) -> pd.DataFrame:
    """`n` samples for each document, as a table of id, sample, text, logprob, tokens, finish and phrases.

    Temperature 0 is greedy and gives one sample; `search="beam"` gives the `n` beams of that width.
    `attrs["usage"]` says what the call cost. docs/generation.md describes every setting.
    """
    usage, planner = Usage(), Planner(arguments)
    plan = planner.recalled() or _drawn(arguments, planner, usage)
    samples = samples_table(
        (id_, number, plan.found[prompt_key, number] if prompt_key else EMPTY)
        for id_, prompt_key in plan.keys.items()
        for number in range(plan.n)
    )
    samples["temperature"] = plan.decoding.temperature
    samples = with_hashes(samples, planner.docs)
    if len(shortened := samples["id"][samples["shortened"]].unique()):
        log.warning(f"Shortened {len(shortened)} document(s) to fit the model: {', '.join(shortened[:10])}.")
    samples.attrs.update(
        usage=asdict(usage),
        model=plan.identity,
        temperature=plan.decoding.temperature,
        prompt=plan.prompt,
    )
    return samples


@_takes(Arguments)
def estimate(arguments: Arguments) -> Usage:
    """What `generate` would cost on the same arguments, with every sample at the limit. Spends nothing."""
    backend, plan = Planner(arguments).planned()
    return backend.estimate(plan.jobs(plan.chats), plan.decoding)


def _drawn(s: Arguments, planner: Planner, usage: Usage) -> Plan:
    backend, plan = planner.planned()
    try:
        _complete(backend, plan, usage, s.progress)
    except FixedTemperature:
        # A new plan, so that the samples are stored under the temperature that they were drawn at.
        log.warning(f"{s.model} rejects temperature {s.temperature}, so its samples are drawn at its own, 1.")
        backend, plan = Planner(replace(s, temperature=1.0, n=plan.n)).planned()
        _complete(backend, plan, usage, s.progress)
    planner.note(backend, plan)
    return plan


def _complete(backend: Backend, plan: Plan, usage: Usage, progress: bool) -> None:
    """Draw what the store lacks, and then what it holds only from weights that the server has replaced."""
    if not plan.weights:
        return _draw_missing(backend, plan, plan.chats, usage, progress)
    name = plan.identity["model"]
    if plan.weights.look_up(will_draw=bool(plan.jobs(plan.chats))):
        plan.found = plan.read(plan.chats)
    outdated = set(plan.outdated())
    if new := [job.key for job in plan.jobs(plan.chats) if job.key not in outdated]:
        _draw_missing(backend, plan, new, usage, progress)
        plan.found = plan.read(plan.chats)  # the answers have shown what the server holds now
    if again := plan.outdated():
        log.warning(
            f"The model or fingerprint behind {name!r} has changed since {len(again)} of these documents "
            "were stored, so they are asked for again."
        )
        _draw_missing(backend, plan, again[:TRIAL], usage, progress)
        plan.found = plan.read(plan.chats)
    _draw_missing(backend, plan, plan.chats, usage, progress)
    used = (sample for (_, number), sample in plan.found.items() if number < plan.n)
    if len(served := sorted({sample.served for sample in used} - {""})) > 1:
        log.warning(f"The server answered for {name!r} under several fingerprints: {', '.join(served[:5])}.")


def _draw_missing(
    backend: Backend, plan: Plan, prompts: Collection[str], usage: Usage, progress: bool
) -> None:
    """Draw these prompts' missing samples, but wait for those that another call is drawing."""
    poll = FIRST_POLL
    while missing := [job.key for job in plan.jobs(prompts)]:
        with plan.store.claim(missing) as mine:
            plan.found |= plan.read(missing)  # after the claim, since another call may just have ended
            if jobs := plan.jobs([prompt for prompt in missing if prompt in mine]):
                _draw(backend, plan, jobs, usage, progress)
        if plan.jobs(prompts := [prompt for prompt in missing if prompt not in mine]):
            if poll == FIRST_POLL:
                log.warning(f"Another call is drawing {len(prompts)} of these documents; waiting for it.")
            time.sleep(poll)
            poll = min(2 * poll, LONGEST_POLL)


def _draw(backend: Backend, plan: Plan, jobs: list[Job], usage: Usage, progress: bool) -> None:
    missing = sum(len(job.numbers) for job in jobs)
    with (
        plan.store.writer() as write,
        closing(backend.draw(jobs, plan.decoding, usage)) as drawn,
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
