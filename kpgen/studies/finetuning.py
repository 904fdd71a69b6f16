"""The parameters of `kpgen run finetuning`, and how they divide the documents."""

from typing import Annotated

import pandas as pd
from pydantic import Field, PositiveFloat, PositiveInt

from kpgen.corpus.documents import labelled, subset
from kpgen.corpus.loading import load, splits, training_split
from kpgen.finetuning import DEFAULT_BASE
from kpgen.finetuning.finetune import default_split
from kpgen.generation.examples import among
from kpgen.studies.dataset import LabelledParameters
from kpgen.studies.parameters import ConventionName, Dataset, RankerName, StyleName

FEWEST = 4  # documents to learn from, a quarter of which choose the temperature


class Parameters(LabelledParameters):
    study = "finetuning"

    base: str = DEFAULT_BASE
    tuned: str | None = None
    train: Dataset | None = None
    train_limit: PositiveInt = 300
    validation_limit: PositiveInt = 40
    epochs: PositiveInt = 1
    temperatures: Annotated[list[PositiveFloat], Field(min_length=1)] = Field([0.4, 0.6, 0.8, 1.0])
    max_tokens: PositiveInt = 200
    rankers: list[RankerName] | None = Field(["positionrank", "embedrank"])
    style: StyleName | None = "author"
    convention: ConventionName = "standard"

    def divide(self, records: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """The documents to train on, to choose the temperature on, and to score. No text is in two."""
        records = labelled(records)
        if self.train or training_split(self.dataset) not in (None, self.split):
            source = self.train or self.dataset
            used = default_split(source)
            docs = subset(records, self.limit, self.seed)
            pool = labelled(load(source, used, gold=self.gold))
            has_own = used == "train" and "validation" in splits(source) and self.split != "validation"
            own = labelled(load(source, "validation", gold=self.gold)) if has_own else None
        else:
            docs = subset(records, self.limit or max(1, len(records) // 3), self.seed)
            pool, own = records, None
        if len(pool := _without(pool, docs)) < FEWEST:
            raise ValueError(
                f"only {len(pool)} labelled documents are left to learn from, beside those that are scored. "
                "Lower limit, or name others with train."
            )
        if own is None:
            validation = subset(pool, min(self.validation_limit, len(pool) // 4), self.seed)
        else:
            validation = subset(_without(own, docs), self.validation_limit, self.seed)
        return subset(_without(pool, validation), self.train_limit, self.seed), validation, docs


def _without(pool: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    return pool[~among(pool, others)]
