"""A classical ranker's row beside a language model's, to show what the model adds."""

from typing import Annotated

import pandas as pd
from pydantic import AfterValidator

import kpgen
from kpgen.names import check_name

BEST = "best"


def _known(name: str) -> str:
    from kpgen.extraction.rankers import RANKERS  # slow to import

    return check_name("ranker", name.lower(), [BEST, *RANKERS])


RankerName = Annotated[str, AfterValidator(_known)]


def ranker_row(ranker: str | None, docs: pd.DataFrame, convention: str) -> dict[str, pd.DataFrame]:
    """A ranker's top ten under its label, or no row for None.

    `best` is that of paper B's ten with the highest present F1@M. The gold of `docs` picks it, in its favour.
    """
    if ranker is None:
        return {}
    from kpgen.extraction.rankers import PAPER_RANKERS, RANKERS

    if ranker != BEST:
        return {RANKERS[ranker].label: kpgen.extract(docs, ranker)}
    rows = {f"{one.label} (best ranker)": kpgen.extract(docs, name) for name, one in PAPER_RANKERS.items()}
    best = max(rows, key=lambda label: kpgen.evaluate(rows[label], docs, convention)["present/f1@m"])
    return {best: rows[best]}
