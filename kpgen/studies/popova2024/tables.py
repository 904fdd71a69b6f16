"""Tables 2 and 3 beside the published ones, how far they agree, and the numbers behind each figure."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from kpgen.report.table import Cell, Table, frame_of
from kpgen.studies.popova2024.labels import LABELS, LENGTHS, K
from kpgen.studies.popova2024.measures import Measures, published_measures, with_interval
from kpgen.studies.published import PAPER_B, marked

_TABLE_2 = {"references_per_document": "Gold", "candidates_per_document": "Candidates", "P": "P", "F1": "F1"}
_TABLE_3 = {"single_word_phrases": "Single", "F1_all": "F1 all", "F1_multi": "F1 multi"}


def table2(results: Sequence[Measures]) -> Table:
    rows = {
        (ours.label, length): {
            (source, heading): measures[statistic, length][0]
            for source, measures in _beside_the_paper(ours).items()
            for statistic, heading in _TABLE_2.items()
        }
        for ours in results
        for length in LENGTHS
    }
    caption = (
        "Gold phrases and noun-phrase candidates per document, by length. P and F1 score all candidates of a "
        f"length, unranked, against the gold of that length. {_source(results, 2)}"
    )
    return Table(frame_of(rows, ["Dataset", "Words"]), caption, digits=2, blocks=1)


def table3(results: Sequence[Measures]) -> dict[str, Table]:
    """One table for the reader sets and one for the author sets, by the name of its file."""
    kinds = dict.fromkeys(measures.annotators for measures in results)
    return {
        f"table3_{kind}" if len(kinds) > 1 else "table3": _table3(
            [m for m in results if m.annotators == kind]
        )
        for kind in kinds
    }


def agreement(results: Sequence[Measures]) -> Table | None:
    """Our F1 less the paper's over each set's cells of Table 3. None if the run has none of its sets."""
    papers, rows = published_measures(), {}
    for ours in results:
        if ours.paper_set:
            cells = {
                f"{LABELS[key[1]]}, {_TABLE_3[key[0]]}, k = {key[2]}": ours[key][0] - value[0]
                for key, value in papers[ours.paper_set].values.items()
                if key[0] in ("F1_all", "F1_multi")
            }
            gaps = np.array(list(cells.values()))
            worst = max(cells, key=lambda cell: abs(cells[cell]))
            rows[ours.label] = {
                "Documents": ours.documents,
                "Cells": len(gaps),
                "Mean": gaps.mean(),
                "Mean absolute": np.abs(gaps).mean(),
                "Worst": cells[worst],
                "Worst cell": worst,
            }
    caption = f"Our F1 less that of Table 3 of {PAPER_B}, in points."
    return Table(frame_of(rows, ["Dataset"]), caption, digits=2) if rows else None


def gains_table(results: Sequence[Measures]) -> Table:
    """The numbers that `problem_figure` plots."""
    rows = {
        label: {
            (measures.label, heading): cell
            for measures in results
            for heading, cell in (
                ("Single", measures["single_word_phrases", ranker, K][0]),
                ("Gain", with_interval(measures.gain([ranker], K))),
            )
        }
        for ranker, label in LABELS.items()
    }
    caption = (
        f"One-word phrases among the first {K}, and the gain in F1@{K} from banning them, with a paired 95% "
        "bootstrap interval over documents. Convention: popova2024."
    )
    return Table(frame_of(rows, ["Ranker"]), caption, digits=2)


def language_model_table(effects: Mapping[str, pd.DataFrame], source: str, convention: str) -> Table:
    """The numbers that `language_model_figure` plots. `source` says whose the samples are."""
    rows: dict[tuple, dict] = {}
    for label, frame in effects.items():
        for method, row in frame.iterrows():
            rows.setdefault(method, {}).update(
                {
                    (label, "Single"): Cell(row["single"], digits=2),
                    (label, "F1 all"): row["all"],
                    (label, "F1 multi"): row["multi"],
                    (label, "Gain"): Cell(row["gain"], interval=(row["low"], row["high"])),
                }
            )
    caption = (
        f"One-word phrases among the first {K} (Single), and F1@{K} against all gold phrases with (all) and "
        "without (multi) one-word phrases. Gains have paired 95% bootstrap intervals over documents. "
        f"Samples: {source}; Baseline is the first alone. Convention: {convention}."
    )
    return Table(frame_of(rows, ["Kind", "Method"]), caption, blocks=1)


def _table3(results: Sequence[Measures]) -> Table:
    rows: dict[tuple, dict] = {
        (f"k = {k}", label): {} for k in results[0].cutoffs for label in LABELS.values()
    }
    for ours in results:
        for source, measures in _beside_the_paper(ours).items():
            for k in ours.cutoffs:
                most, best = (_five_highest(measures, name, k) for name in ("single_word_phrases", "F1_all"))
                for ranker, label in LABELS.items():
                    for statistic, heading in _TABLE_3.items():
                        rows[f"k = {k}", label][ours.label, source, heading] = Cell(
                            float(measures[statistic, ranker, k][0]),
                            bold=statistic != "F1_all" and ranker in most,
                            italic=statistic == "F1_all" and ranker in best,
                        )
    caption = (
        "Ten rankers on the same candidates: one-word phrases among the first k (Single), and F1 at k with "
        "(all) and without (multi) one-word candidates. Bold: the five that return most single words. "
        f"Italics: the five best scores. {_source(results, 3)}"
    )
    return Table(frame_of(rows, ["k", "Ranker"]), caption, digits=2, blocks=1)


def _five_highest(measures: Measures, statistic: str, k: int) -> list[str]:
    return sorted(LABELS, key=lambda ranker: -measures[statistic, ranker, k][0])[:5]


def _beside_the_paper(ours: Measures) -> dict[str, Measures]:
    paper = {marked("Paper B"): published_measures()[ours.paper_set]} if ours.paper_set else {}
    return {"kpgen": ours} | paper


def _source(results: Sequence[Measures], number: int) -> str:
    sentences = ["Convention: popova2024."]
    if any(measures.paper_set for measures in results):
        sentences.append(f"Published values: Table {number} of {PAPER_B}.")
    if any("stand-in" in measures.label for measures in results):
        sentences.append("A stand-in has other documents of the paper's collection.")
    return " ".join(sentences)
