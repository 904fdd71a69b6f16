import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpgen.corpus.documents import as_documents, labelled, readable, subset


def numbered(count):
    return as_documents(["text"] * count)


def test_a_text_or_several_become_abstracts():
    assert as_documents("One text.").drop(columns="text_hash").to_dict("records") == [
        {"id": "0", "title": "", "abstract": "One text.", "keyphrases": [], "source_id": ""}
    ]
    assert as_documents(iter(["a", "b"]))["id"].tolist() == ["0", "1"]


def test_columns_are_found_in_any_case_and_others_are_kept():
    table = pd.DataFrame({"Year": [2020], " TITLE": ["T"], "Keywords": ["a b; c;"], "ID": [7], "Text": ["A"]})
    before = table.copy()
    assert as_documents(table).to_dict("records") == [
        {"id": "7", "title": "T", "abstract": "A", "keyphrases": ["a b", "c"], "Year": 2020}
        | {"source_id": "7", "year": 2020}
    ]
    pd.testing.assert_frame_equal(table, before)


def test_gaps_are_empty_and_do_not_turn_ids_into_floats():
    table = pd.DataFrame({"id": [5, None], "title": [np.nan, "T"], "keyphrases": [None, np.array(["a"])]})
    docs = as_documents(table)
    assert docs[["id", "title", "keyphrases"]].values.tolist() == [["5", "", []], ["row-1", "T", ["a"]]]


def test_rows_without_ids_keep_theirs_when_the_table_is_filtered():
    table = pd.DataFrame({"abstract": ["a", "b", "c"]})
    assert as_documents(table.tail(1))["id"].tolist() == ["2"]


@pytest.mark.parametrize(
    ("cells", "lists"),
    [
        (["a, b; c", "d, e"], [["a, b", "c"], ["d, e"]]),
        (["a, b", "c,d", "e"], [["a", "b"], ["c", "d"], ["e"]]),
        (["1,2-diol", "c", "e"], [["1,2-diol"], ["c"], ["e"]]),
        (["a, b|c"], [["a, b", "c"]]),
        (["['a; b', \"c's\"]", "[]"], [["a; b", "c's"], []]),
        (["[18F]FDG; PET"], [["[18F]FDG", "PET"]]),
        ([str(np.array(["a b", "c's", "d, e"]))], [["a b", "c's", "d, e"]]),
        (['[ "TCP\\/IP", null ]', "('a',)", "{'b', 'c'}"], [["TCP/IP"], ["a"], ["b", "c"]]),
        (["[a b, c]", "[d, e]", "[]"], [["a b", "c"], ["d", "e"], []]),
        (["a, b"] * 6 + ["c; d"], [["a", "b"]] * 6 + [["c", "d"]]),
        (["R&amp;D; CO<sub>2</sub>", "N/A"], [["R&D", "CO2"], []]),
        (["a|b"] * 5 + ["t(9;22)|c"], [["a", "b"]] * 5 + [["t(9;22)", "c"]]),
    ],
)
def test_gold_written_as_text(cells, lists):
    assert as_documents(pd.DataFrame({"title": "T", "keyphrases": cells}))["keyphrases"].tolist() == lists


def test_a_repeated_id_avoids_one_that_is_taken():
    docs = as_documents(pd.DataFrame({"id": ["a", "a#2", "a", "a"], "title": "T"}))
    assert docs["id"].tolist() == ["a", "a#2", "a#3", "a#4"]
    assert docs["source_id"].tolist() == ["a", "a#2", "a", "a"]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.text("a#21", max_size=3), max_size=12))
def test_ids_are_unique_and_a_second_pass_changes_nothing(ids):
    docs = as_documents(pd.DataFrame({"id": ids, "title": "T"}))
    assert docs["id"].is_unique
    pd.testing.assert_frame_equal(as_documents(docs), docs)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (pd.DataFrame({"name": ["x"]}), "Columns found: 'name'"),
        (pd.DataFrame([["x", "y"]], columns=["title", "title"]), "several columns are called"),
        (pd.DataFrame({"abstract": [{"en": "text"}]}), "must be text"),
        (pd.DataFrame({"title": ["x"], "keyphrases": ["['cut', 'of"]}), "cannot read the list"),
        ([{"title": "x"}], "not dict"),
        (None, "not NoneType"),
    ],
)
def test_what_is_not_documents_is_named(source, message):
    with pytest.raises(ValueError, match=message):
        as_documents(source)


def test_the_subset_rule_is_frozen():
    # Stored samples and published runs rest on this draw: the three ids with the lowest sha256("0:<id>").
    assert subset(numbered(10), 3)["id"].tolist() == ["4", "7", "9"]
    assert subset(numbered(10), 3, seed=1)["id"].tolist() != ["4", "7", "9"]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(1, 30), st.integers(0, 30), st.integers(0, 5))
def test_subsets_are_nested_and_in_order(limit, more, seed):
    docs = numbered(25)
    small, large = (subset(docs, size, seed)["id"].tolist() for size in (limit, limit + more))
    assert len(small) == min(limit, 25)
    assert set(small) <= set(large)
    assert small == sorted(small, key=int)


@pytest.mark.parametrize("limit", [0, -1, 2.5, "3", True])
def test_a_limit_is_a_positive_whole_number(limit):
    with pytest.raises(ValueError, match="limit must be"):
        subset(numbered(3), limit)


def test_optional_columns_are_found_in_any_case():
    docs = as_documents(pd.DataFrame({"Title": ["T"], "Genre": ["news"], "STEMMED": ["TRUE"]}))
    assert docs[["genre", "stemmed"]].values.tolist() == [["news", True]]


def test_only_benchmarks_are_not_cleaned_even_in_a_mixed_table():
    own = as_documents(["<i>Zea</i>"])
    mixed = pd.concat([own.assign(as_is=True), own])
    assert readable(mixed)["abstract"].tolist() == ["<i>Zea</i>", "Zea"]
    assert mixed["abstract"].tolist() == ["<i>Zea</i>"] * 2


def test_records_without_gold_are_left_out_and_counted():
    docs = as_documents(pd.DataFrame({"title": "T", "keyphrases": ["", "a", None]}))
    with pytest.warns(UserWarning, match="Left out 2 of 3"):
        assert labelled(docs)["id"].tolist() == ["1"]
    with pytest.raises(ValueError, match="--gold"):
        labelled(docs.head(1))
