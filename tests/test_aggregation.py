import io
import math

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpgen import aggregate, evaluate

DOCS = pd.DataFrame(
    [{"id": "1", "title": "Ant bee cat", "abstract": "Dog eel.", "keyphrases": ["cat", "yak"]}]
)
METHODS = ["union", "concat", "interleave", "frequency"]


def samples(*lists, id_="1", **columns):
    phrases = [text.split() for text in lists]
    return pd.DataFrame({"id": id_, "sample": range(len(lists)), "phrases": phrases, **columns})


def merged(table, method, **options):
    return " ".join(aggregate(table, DOCS, method, **options)["phrase"])


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("single", "ant Bees cat"),
        ("concat", "ant Bees cat dog eel"),
        ("interleave", "ant dog eel Bees cat"),
        ("frequency", "dog Bees ant eel cat"),
    ],
)
def test_orders(method, expected):
    assert merged(samples("ant ants ant Bees cat", "dog bee", "eel dog"), method) == expected


def test_samples_are_sorted_by_perplexity_and_the_baseline_is_not():
    # Per token: 2, 0.5 and 1.
    table = samples("ant", "bee", "cat", logprob=[-2.0, -5.0, -3.0], tokens=[1, 10, 3])[::-1]
    assert merged(table, "concat") == "bee cat ant"
    assert merged(table, "single") == "ant"


def test_unscored_samples_keep_their_order_and_loops_come_last():
    finish = ["loop", "stop", "stop", "length"]
    table = samples("ant", "dog", "bee", "cat", logprob=[-0.1, None, None, -9.0], tokens=5, finish=finish)
    assert merged(table, "concat") == "cat dog bee ant"


def test_the_cut_rounds_half_up_and_applies_at_m_only():
    # Present: (3 + 2) / 2 = 2.5 gives 3. Absent: (1 + 0) / 2 = 0.5 gives 1.
    table = aggregate(samples("ant bee yak dog", "eel cat"), DOCS, "concat")
    assert table["phrase"][table["selected"]].tolist() == ["ant", "bee", "yak", "dog"]
    assert table["present"].tolist() == [True, True, False, True, True, True]
    report = evaluate(table, DOCS)
    assert (report["present/r@m"], report["present/r@5"], report["absent/r@m"]) == (0, 100, 100)


def test_an_empty_sample_counts_in_the_mean():
    table = aggregate(samples("ant yak", "ant", ""), DOCS)
    assert table["selected"].tolist() == [True, False]  # 2/3 and 1/3
    assert table["score"].tolist() == [2 / 3, 1 / 3]


def test_a_document_without_phrases_keeps_a_null_row():
    table = aggregate(samples("", ""), DOCS)
    assert (table["id"].tolist(), table["phrase"].isna().tolist()) == (["1"], [True])


def test_the_union_depends_on_the_seed_and_on_no_other_document():
    table = samples("ant bee cat", "dog eel fox")
    assert merged(table, "union") == "cat dog eel ant fox bee"  # the same in every process
    assert merged(table, "union", seed=1) != merged(table, "union")
    both = aggregate(
        pd.concat([table.assign(id="0"), table]), pd.concat([DOCS.assign(id="0"), DOCS]), "union"
    )
    other, same = both.groupby("id")["phrase"].agg(" ".join)
    assert other != same == merged(table, "union")


def test_a_cut_made_under_another_convention_is_refused():
    table = aggregate(samples("ant art"), DOCS, convention="mohan2025")
    reread = pd.read_csv(io.StringIO(table.to_csv()))
    for changed in (table, table[table["selected"]], table.merge(DOCS, on="id"), reread):
        with pytest.raises(ValueError, match="cut under the convention 'mohan2025'"):
            evaluate(changed, DOCS)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (samples("ant", id_="7"), r"missing for 1 id \('1'\).*unknown id \('7'\)"),
        (pd.concat([samples("ant"), samples("bee")]), "same sample number occurs twice"),
        (samples("ant").assign(phrases="ant"), "must be a list of strings"),
        (samples("ant").drop(columns="phrases"), "columns 'id' and 'phrases'"),
    ],
)
def test_malformed_samples_are_refused(table, message):
    with pytest.raises(ValueError, match=message):
        aggregate(table, DOCS)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.lists(
        st.lists(st.sampled_from(["ant", "bee", "cat", "yak", "owl"]), min_size=1), min_size=1, max_size=5
    )
)
def test_every_method_holds_the_same_phrases_and_selects_as_many(lists):
    present = sum(len({"ant", "bee", "cat"} & set(phrases)) for phrases in lists) / len(lists)
    for method in METHODS:
        table = aggregate(samples(*map(" ".join, lists)), DOCS, method)
        assert sorted(table["phrase"]) == sorted(set().union(*lists))
        assert (table["selected"] & table["present"]).sum() == math.floor(present + 0.5)
