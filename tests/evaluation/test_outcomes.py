import random

import pandas as pd
import pytest
from pytest import approx

import kpgen


def test_every_gold_and_selected_phrase_has_one_outcome():
    gold = ["sand dunes", "wind", "loss of soil", "erosion"]
    docs = pd.DataFrame({"id": ["a"], "abstract": ["Wind moves sand dunes over soil."], "keyphrases": [gold]})
    selected = ["Sand dune", "sand dunes", "soil", "speed of light"]
    given = pd.DataFrame({"id": ["a"], "keyphrases": [selected], "ranking": [[*selected, "winds", "moves"]]})
    assert kpgen.errors(given, docs)[["phrase", "present", "outcome", "gold", "prmu"]].values.tolist() == [
        ["sand dunes", True, "hit", "sand dunes", "Present"],
        ["wind", True, "cut", "wind", "Present"],
        ["loss of soil", False, "missed", "loss of soil", "Mixed"],
        ["erosion", False, "missed", "erosion", "Unseen"],
        ["soil", True, "partial", "loss of soil", "Present"],
        ["speed of light", False, "wrong", "", "Unseen"],
    ]


def random_case(seed):
    draw, words = random.Random(seed), [f"w{number}" for number in range(14)]
    docs = pd.DataFrame(
        [
            (str(n), " ".join(draw.sample(words, 8)), draw.sample(words, draw.randint(1, 7)))
            for n in range(30)
        ],
        columns=["id", "abstract", "keyphrases"],
    )
    return docs, {id_: draw.sample(words, draw.randint(1, 12)) for id_ in docs["id"]}


@pytest.mark.parametrize("seed", range(3))
def test_the_outcomes_add_up_to_recall(seed):
    docs, given = random_case(seed)
    gold = kpgen.errors(given, docs).query("outcome in ['hit', 'cut', 'missed']")
    recall = (gold["outcome"] == "hit").groupby(gold["id"]).mean().mean()
    assert 100 * recall == approx(kpgen.evaluate(given, docs)["all/r@m"])


@pytest.mark.parametrize("seed", range(3))
def test_ranking_measures_are_those_of_trec_eval(seed):
    trec = pytest.importorskip("pytrec_eval")
    docs, given = random_case(seed)
    names = {"map@5": "map_cut_5", "map@inf": "map", "ndcg@5": "ndcg_cut_5", "ndcg@m": "ndcg"}
    names |= {"mrr@inf": "recip_rank", "f1@o": "Rprec"}  # at O, precision is recall
    judged = {id_: dict.fromkeys(gold, 1) for id_, gold in zip(docs["id"], docs["keyphrases"], strict=True)}
    run = {id_: {phrase: -float(rank) for rank, phrase in enumerate(own)} for id_, own in given.items()}
    theirs = pd.DataFrame(trec.RelevanceEvaluator(judged, set(names.values())).evaluate(run)).T
    report = kpgen.evaluate(given, docs)
    for ours, name in names.items():
        assert report.per_document(f"all/{ours}").to_dict() == approx((100 * theirs[name]).to_dict()), ours
