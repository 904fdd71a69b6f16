"""Table 6, and the breakdown into Present, Reordered, Mixed and Unseen."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from kpgen.evaluation.statistics import PRMU, phrase_statistics, prmu, words_per_document
from kpgen.report.table import Table
from kpgen.studies.mohan2025 import labels
from kpgen.studies.mohan2025.labels import OURS
from kpgen.studies.published import PAPER_A, published

GOLD = "Gold"
_STATISTICS = {
    ("words_per_document", ""): "Words per input",
    ("words_per_phrase", "present"): "Words per present phrase",
    ("words_per_phrase", "absent"): "Words per absent phrase",
    ("phrases_per_document", "present"): "Present phrases per input",
    ("phrases_per_document", "absent"): "Absent phrases per input",
}


@dataclass(frozen=True)
class Collection:
    """One dataset's documents, and each model's samples for them."""

    label: str
    benchmark: str
    docs: pd.DataFrame
    samples: dict[str, pd.DataFrame]

    def sources(self) -> list[tuple[str, pd.DataFrame, pd.DataFrame | None]]:
        """The gold and then each model: its name, the documents that it covers and its samples."""
        covered = {name: self.docs[self.docs["id"].isin(own["id"])] for name, own in self.samples.items()}
        return [(GOLD, self.docs, None), *((name, covered[name], self.samples[name]) for name in covered)]


def statistics_table(
    collections: Iterable[Collection], convention: str, all_benchmarks: bool = True
) -> Table:
    """Table 6: the length and number of phrases. `all_benchmarks` is as in `score_table`."""
    columns: defaultdict[tuple[str, str], dict[tuple[str, str], float]] = defaultdict(dict)
    datasets = {}
    for collection in collections:
        label = collection.label
        datasets[label] = collection.benchmark
        columns[OURS, GOLD][label, _STATISTICS["words_per_document", ""]] = words_per_document(
            collection.docs
        )
        for source, docs, samples in collection.sources():
            for key, value in phrase_statistics(docs, samples, convention).unstack().items():
                columns[OURS, source][label, _STATISTICS[key]] = value
    caption = f"Gold phrases and those of a model's mean sample, under the {convention} convention."
    if convention == labels.CONVENTION:
        datasets = labels.with_benchmarks(datasets) if all_benchmarks else datasets
        printed = published("paper_a_statistics").fillna({"kind": ""}).replace({"source": {"gold": GOLD}})
        for label, benchmark in datasets.items():
            for row in printed[printed["dataset"] == benchmark].itertuples():
                columns["Published", row.source][label, _STATISTICS[row.statistic, row.kind]] = row.value
        caption += f" They are counted as in Table 6 of {PAPER_A}: split at commas, with repeats."
    index = pd.MultiIndex.from_product([[*datasets], [*_STATISTICS.values()]], names=["dataset", "statistic"])
    frame = pd.DataFrame(
        {name: [*map(values.get, index)] for name, values in columns.items()}, index, dtype=float
    )
    return Table(frame, caption, digits=2, blocks=1)


def prmu_table(collections: Iterable[Collection], convention: str) -> Table:
    """How much of each phrase is in the text, for the gold and for each model's samples."""
    shares = {
        (collection.label, source): prmu(docs, samples, convention).tolist()
        for collection in collections
        for source, docs, samples in collection.sources()
    }
    index = pd.MultiIndex.from_tuples(shares, names=["dataset", "source"])
    caption = (
        "Percentage of phrases that are present, or absent with all (Reordered), some (Mixed) or none "
        f"(Unseen) of their words in the text (Boudin and Gallina 2021), under the {convention} convention."
    )
    return Table(pd.DataFrame(list(shares.values()), index, PRMU), caption, blocks=1)
