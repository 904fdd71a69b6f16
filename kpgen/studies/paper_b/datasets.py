"""The labelled collections of a run: paper B's six sets, or the user's own."""

import logging
from dataclasses import dataclass

import pandas as pd

from kpgen.corpus.documents import subset
from kpgen.corpus.loading import load, on_hand
from kpgen.report.paper_b.labels import PAPER_SETS

log = logging.getLogger(__name__)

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
    dataset: str, split: str = "test", limit: int | None = None, seed: int = 0
) -> list[Collection]:
    """One collection, or the paper's six for "all". A stand-in in `KPGEN_DATA` spares a download."""
    if dataset != ALL:
        return [_collection(dataset, split, limit, seed)]
    here = on_hand()
    names = [name + STAND_IN if name not in here and name + STAND_IN in here else name for name in PAPER_SETS]
    return [_collection(name, split, limit, seed) for name in names]


def _collection(dataset: str, split: str, limit: int | None, seed: int) -> Collection:
    docs = load(dataset, split)
    name = dataset.removesuffix(STAND_IN)
    if name not in PAPER_SETS:
        return Collection(docs.attrs["name"], subset(_labelled(docs), limit, seed))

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


def _labelled(docs: pd.DataFrame) -> pd.DataFrame:
    """A document without gold scores 0 under every ranker, and would only water the differences down."""
    labelled = docs[docs["keyphrases"].map(len) > 0].reset_index(drop=True)
    if labelled.empty:
        raise ValueError(
            f"this study scores rankers against gold, and {docs.attrs['name']} has none. Put it in a column "
            "called 'keyphrases', as lists or separated by ';'. kpgen.extract needs no gold."
        )
    if len(labelled) < len(docs):
        log.warning(f"Left out {len(docs) - len(labelled):,} document(s) without keyphrases.")
    return labelled
