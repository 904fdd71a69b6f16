"""The labelled collections of a run: paper B's six sets, or the user's own."""

from dataclasses import dataclass

import pandas as pd

from kpgen.corpus.benchmarks import on_hand
from kpgen.corpus.documents import subset
from kpgen.studies.documents import load_labelled
from kpgen.studies.popova2024.labels import PAPER_SETS

ALL = "all"
STAND_IN = "-approx"
PUBMED_CHARACTERS = 1200


@dataclass(frozen=True, eq=False)
class Collection:
    """Documents with gold. The label says how they differ from the paper's, if they do."""

    label: str
    docs: pd.DataFrame
    paper_set: str | None = None

    @property
    def annotators(self) -> str | None:
        return PAPER_SETS[self.paper_set].annotators if self.paper_set else None


def load_collections(
    dataset: str, split: str = "test", limit: int | None = None, seed: int = 0, gold: str | None = None
) -> list[Collection]:
    """One collection, or the paper's six for "all". A stand-in in `KPGEN_DATA` spares a download."""
    if dataset != ALL:
        return [_collection(dataset, split, limit, seed, gold)]
    here = on_hand()
    names = [name + STAND_IN if name not in here and name + STAND_IN in here else name for name in PAPER_SETS]
    return [_collection(name, split, limit, seed, gold) for name in names]


def _collection(dataset: str, split: str, limit: int | None, seed: int, gold: str | None) -> Collection:
    docs = load_labelled(dataset, split, gold=gold)
    name = dataset.removesuffix(STAND_IN)
    if name not in PAPER_SETS:
        return Collection(docs.attrs["name"], subset(docs, limit, seed))

    paper = PAPER_SETS[name]
    if dataset == name:
        docs = docs.head(paper.documents)
    if dataset == "pubmed":
        docs = docs.assign(abstract=docs["abstract"].str[:PUBMED_CHARACTERS])
    if "reader_keyphrases" in docs:  # so that SemEval-2010 is a reader set under every convention
        docs = docs.assign(keyphrases=docs["reader_keyphrases"])
    docs = subset(docs, limit, seed)
    notes = {
        # The paper does not say how it ordered SemEval-2017, and no order tried gives its counts.
        "stand-in": dataset != name or name == "semeval2017",
        split: split != "test",
        f"{len(docs):,} of {paper.documents:,}": dataset == name and len(docs) < paper.documents,
    }
    note = ", ".join(text for text, applies in notes.items() if applies)
    return Collection(f"{paper.label} ({note})" if note else paper.label, docs, name)
