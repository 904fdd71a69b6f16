"""A user's own aggregation and metric, through the public calls."""

from collections import Counter

import pandas as pd
import pytest
from pytest import approx

import kpgen
from kpgen.aggregation import frequency_order

DOCS = pd.DataFrame(
    {"id": ["a"], "abstract": ["Bees visit flowers in meadows."], "keywords": ["meadow; nectar"]}
)
SAMPLES = pd.DataFrame(
    {
        "id": "a",
        "phrases": [["bee", "meadows", "nectar"], ["Meadow", "flowers", "Bees"]],
        "logprob": [-8.0, -2.0],
        "tokens": [4, 4],
    }
)


def reciprocal_rank(samples):
    scores = Counter()
    for sample in samples:
        for rank, phrase in enumerate(sample, 1):
            scores[phrase] += 1 / rank
    return [phrase for phrase, _ in scores.most_common()]


def test_a_function_gets_the_best_sample_first_with_one_wording_for_each_stem():
    seen = []
    kpgen.aggregate(SAMPLES, DOCS, lambda samples: seen.extend(samples) or [])
    assert seen == [["Meadow", "flowers", "Bees"], ["Bees", "Meadow", "nectar"]]
    assert [(sample.logprob, sample.tokens) for sample in seen] == [(-2, 4), (-8, 4)]
    assert kpgen.aggregate(SAMPLES, DOCS, frequency_order).equals(kpgen.aggregate(SAMPLES, DOCS))


@pytest.mark.parametrize(("rounding", "selected"), [("half-up", 4), ("up", 4), ("down", 2)])
def test_its_order_is_cut_at_the_samples_mean_counts(rounding, selected):  # 2.5 present and 0.5 absent
    table = kpgen.aggregate(SAMPLES, DOCS, reciprocal_rank, rounding=rounding)
    assert table["phrase"].tolist() == ["Meadow", "Bees", "flowers", "nectar"]  # 3/2, 4/3, 1/2, 1/3
    assert table["selected"].sum() == selected


@pytest.mark.parametrize("result", [None, "bees", {"bees": 1}, {"bees"}, [("bees", 1)]])
def test_anything_but_phrases_in_order_is_refused(result):
    with pytest.raises(ValueError, match="must return a list of phrases"):
        kpgen.aggregate(SAMPLES, DOCS, lambda samples: result)


def test_a_metric_is_averaged_tested_and_drawn_beside_the_others():
    def first_hit(ranked, gold):
        return next((1 / rank for rank, stems in enumerate(ranked, 1) if stems in gold), 0)

    systems = {f"${n}": {"a": [*"xyz"[:n], "Meadows"]} for n in range(3)} | {"silent": {"a": []}}
    comparison = kpgen.compare(systems, DOCS, metrics=["all/r@m", first_hit, lambda r, g: 1, lambda r, g: 0])
    assert comparison.to_frame()["first_hit"].tolist() == approx([100, 50, 100 / 3, 0])
    assert comparison.results["p"].count() == 12
    axes = comparison.plot().axes
    assert [ax.get_xlabel() for ax in axes] == ["All R@M", "first_hit", "metric", "metric 4"]
    assert [label.get_text() for label in axes[0].get_yticklabels()] == list(systems)
    with pytest.raises(ValueError, match="must give a number"):
        kpgen.compare(systems, DOCS, metrics=lambda ranked, gold: None)
