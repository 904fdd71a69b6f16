"""The labelled documents of a run: paper B's six sets, or the user's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from kpgen.corpus.benchmarks import on_hand
from kpgen.corpus.documents import labelled, subset
from kpgen.corpus.loading import load
from kpgen.studies.dataset import LabelledParameters
from kpgen.studies.documents import with_samples

ALL = "all"
STAND_IN = "-approx"
PUBMED_CHARACTERS = 1200
CUTOFFS = {"reader": (5, 10), "author": (3, 5), None: (3, 5, 10)}
K = 5  # the cutoff that reader and author sets have in common
# Generation is the slow step, so a run on all six sets prompts only for those that both papers use.
IN_BOTH_PAPERS = ("inspec", "semeval2010", "kp20k")


class PaperSet(NamedTuple):
    label: str
    annotators: str
    documents: int  # the first so many of the test split


PAPER_SETS = {
    "inspec": PaperSet("Inspec", "reader", 500),
    "semeval2010": PaperSet("SemEval-2010", "reader", 100),
    "semeval2017": PaperSet("SemEval-2017", "reader", 200),
    "pubmed": PaperSet("PubMed", "author", 500),
    "kpbiomed": PaperSet("KPBiomed", "author", 2000),
    "kp20k": PaperSet("KP20k", "author", 2000),
}


def annotators_of(paper_set: str | None) -> str | None:
    """Who chose the gold of one of the paper's sets: "reader" or "author"."""
    return PAPER_SETS[paper_set].annotators if paper_set else None


@dataclass(frozen=True, eq=False)
class LabelledSet:
    """Documents with gold. The label says how they differ from the paper's, if they do."""

    label: str
    docs: pd.DataFrame
    paper_set: str | None = None
    cutoffs: tuple[int, ...] = CUTOFFS[None]
    within: tuple[pd.DataFrame, ...] = ()  # the ever larger tables that `docs` were chosen from


def load_sets(
    dataset: str, split: str = "test", limit: int | None = None, seed: int = 0, gold: str | None = None
) -> list[LabelledSet]:
    """One set, or the paper's six for "all". A stand-in in `KPGEN_DATA` spares a download."""
    if dataset != ALL:
        return [_load_set(dataset, split, limit, seed, gold)]
    here = on_hand()
    names = [name + STAND_IN if name not in here and name + STAND_IN in here else name for name in PAPER_SETS]
    return [_load_set(name, split, limit, seed, gold) for name in names]


def model_subsets(
    sets: Sequence[LabelledSet], run: LabelledParameters, limit: int | None
) -> list[LabelledSet]:
    """The documents on which a language model meets the rankers. No sample is drawn here."""
    subsets = []
    for one in sets:
        if len(sets) == 1 or one.paper_set in IN_BOTH_PAPERS:
            without_model = run.model_copy(update={"model": None})
            docs, _ = with_samples(one.docs, without_model, None if run.samples else limit)
            name = PAPER_SETS[one.paper_set].label if one.paper_set else one.label
            kind = f"{annotators_of(one.paper_set)} set, " if one.paper_set else ""
            label = f"{name} ({kind}{len(docs):,} documents)"
            subsets.append(LabelledSet(label, docs, one.paper_set, (K,), (one.docs, *one.within)))
    return subsets


def _load_set(dataset: str, split: str, limit: int | None, seed: int, gold: str | None) -> LabelledSet:
    records = load(dataset, split, gold=gold)
    docs = labelled(records)
    name = dataset.removesuffix(STAND_IN)
    if name not in PAPER_SETS:
        return LabelledSet(docs.attrs["name"], subset(docs, limit, seed), within=(docs, records))

    paper = PAPER_SETS[name]
    if dataset == name:
        docs = docs.head(paper.documents)
    if dataset == "pubmed":
        docs = docs.assign(abstract=docs["abstract"].str[:PUBMED_CHARACTERS])
    if "reader_keyphrases" in docs:  # so that SemEval-2010 is a reader set under every convention
        docs = docs.assign(keyphrases=docs["reader_keyphrases"])
    within, docs = (docs, records), subset(docs, limit, seed)
    notes = {
        # The paper does not say how it ordered SemEval-2017, and no order tried gives its counts.
        "stand-in": dataset != name or name == "semeval2017",
        split: split != "test",
        f"{len(docs):,} of {paper.documents:,}": dataset == name and len(docs) < paper.documents,
    }
    note = ", ".join(text for text, applies in notes.items() if applies)
    return LabelledSet(
        f"{paper.label} ({note})" if note else paper.label, docs, name, CUTOFFS[paper.annotators], within
    )
