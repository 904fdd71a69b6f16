"""Tables 2 and 3 beside the published ones, how far they agree, and the numbers behind each figure."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from kpgen.report.table import Cell, Table, frame_of
from kpgen.studies.popova2024.datasets import K
from kpgen.studies.popova2024.measurements import BY_LENGTH, BY_METHOD, LENGTHS, Means, published_means
from kpgen.studies.published import PAPER_B, marked


def table2(results: Sequence[Means]) -> Table:
    rows = {
        (ours.label, length): {
            (source, heading): means[statistic, length][0]
            for source, means in _beside_the_paper(ours).items()
            for statistic, heading in BY_LENGTH.items()
        }
        for ours in results
        for length in LENGTHS
    }
    caption = (
        "Gold phrases and noun-phrase candidates per document, by length. P and F1 score all candidates of a "
        f"length, unranked, against the gold of that length. {_source(results, 2)}"
    )
    return Table(frame_of(rows, ["Dataset", "Words"]), caption, digits=2, blocks=1)


def table3(results: Sequence[Means]) -> dict[str, Table]:
    """One table for the reader sets and one for the author sets, by the name of its file."""
    kinds = dict.fromkeys(means.annotators for means in results)
    return {
        f"table3_{kind}" if len(kinds) > 1 else "table3": _table3(
            [m for m in results if m.annotators == kind]
        )
        for kind in kinds
    }


def agreement(results: Sequence[Means]) -> Table | None:
    """Our F1 less the paper's over each set's cells of Table 3. None if the run has none of its sets."""
    papers, rows = published_means(), {}
    for ours in results:
        if ours.paper_set:
            cells = {
                f"{key[1]}, {BY_METHOD[key[0]]}, k = {key[2]}": ours[key][0] - value[0]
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


def gains_table(gains: pd.DataFrame) -> Table:
    """The table of `measurements.gains`, with a row for each method and columns for each set."""
    caption = (
        f"One-word phrases among the first {K}, and the gain in F1@{K} from banning them, with a paired 95% "
        "bootstrap interval over documents. Convention: popova2024."
    )
    rows = {method: row for (method,), row in _by_set(gains, ["method"], {}).items()}
    return Table(frame_of(rows, ["Ranker"]), caption, digits=2)


def language_model_table(effects: pd.DataFrame, source: str, convention: str) -> Table:
    """The same for a table that also has `kind`, `all` and `multi`. `source` says whose the samples are."""
    caption = (
        f"One-word phrases among the first {K} (Single), and F1@{K} against all gold phrases with (all) and "
        "without (multi) one-word phrases. Gains have paired 95% bootstrap intervals over documents. "
        f"Samples: {source}; Baseline is the first alone. Convention: {convention}."
    )
    rows = _by_set(effects, ["kind", "method"], {"F1 all": "all", "F1 multi": "multi"})
    return Table(frame_of(rows, ["Kind", "Method"]), caption, blocks=1)


def _by_set(table: pd.DataFrame, index: list[str], scores: dict[str, str]) -> dict[tuple, dict]:
    rows: dict[tuple, dict] = {}
    for row in table.to_dict("records"):
        cells = {
            "Single": Cell(row["single"], digits=2),
            **{heading: row[column] for heading, column in scores.items()},
            "Gain": Cell(row["gain"], interval=(row["low"], row["high"])),
        }
        own = rows.setdefault(tuple(row[name] for name in index), {})
        own.update({(row["dataset"], heading): cell for heading, cell in cells.items()})
    return rows


def _table3(results: Sequence[Means]) -> Table:
    rows: dict[tuple, dict] = {
        (f"k = {k}", label): {} for k in results[0].cutoffs for label in results[0].methods
    }
    for ours in results:
        for source, means in _beside_the_paper(ours).items():
            for k in ours.cutoffs:
                most, best = (_five_highest(means, name, k) for name in ("single_word_phrases", "F1_all"))
                for ranker in means.methods:
                    for statistic, heading in BY_METHOD.items():
                        rows[f"k = {k}", ranker][ours.label, source, heading] = Cell(
                            float(means[statistic, ranker, k][0]),
                            bold=statistic != "F1_all" and ranker in most,
                            italic=statistic == "F1_all" and ranker in best,
                        )
    caption = (
        "One-word phrases among the first k (Single), and F1 at k with "
        "(all) and without (multi) one-word candidates. Bold: the five that return most single words. "
        f"Italics: the five best scores. {_source(results, 3)}"
    )
    return Table(frame_of(rows, ["k", "Ranker"]), caption, digits=2, blocks=1)


def _five_highest(means: Means, statistic: str, k: int) -> list[str]:
    return sorted(means.methods, key=lambda ranker: -means[statistic, ranker, k][0])[:5]


def _beside_the_paper(ours: Means) -> dict[str, Means]:
    paper = {marked("Paper B"): published_means()[ours.paper_set]} if ours.paper_set else {}
    return {"kpgen": ours} | paper


def _source(results: Sequence[Means], number: int) -> str:
    sentences = ["Convention: popova2024."]
    if any(means.paper_set for means in results):
        sentences.append(f"Published values: Table {number} of {PAPER_B}.")
    if any("stand-in" in means.label for means in results):
        sentences.append("A stand-in has other documents of the paper's collection.")
    return " ".join(sentences)
