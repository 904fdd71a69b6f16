import pandas as pd
import pytest

import kpgen
from kpgen.studies.styles.training_sets import apart, halves, leakage, sizes
from kpgen.styles.style import load_style


@pytest.fixture(scope="module")
def docs():
    return kpgen.load("sample")


def shouted(docs):
    return docs.assign(id="again " + docs["id"], title=docs["title"].str.upper() + ".")


def test_a_file_is_halved_and_a_repeated_record_cannot_test_itself(docs):
    train, test = halves(pd.concat([docs, shouted(docs)]), 500, seed=0)
    assert (len(train), len(test)) == (12, 12)
    assert {*train["abstract"], *test["abstract"]} == set(docs["abstract"])


def test_what_is_not_needed_for_fitting_is_scored(docs):
    assert list(map(len, halves(docs, 7, seed=0))) == [7, 24 - 7]


def test_training_records_that_are_test_documents_are_left_out(docs):
    with pytest.warns(UserWarning, match="Left out 2 training"):
        assert len(apart(shouted(docs[8:]), docs[:10])) == 14
    with pytest.warns(UserWarning), pytest.raises(ValueError, match=r"needs 6 .* there are 0"):
        apart(docs, docs)


def test_sizes_halve_down_to_what_can_be_fitted():
    assert sizes(144) == [144, 72, 36, 18, 9]
    assert sizes(12) == [12, 6]
    assert sizes(11) == [11]


def test_documents_that_the_starting_style_knows_are_reported(docs):
    assert leakage(load_style("author"), docs[:6], docs[6:9]) == ""
    fitted = kpgen.fit(docs[:6], "author", progress=False)
    with pytest.warns(UserWarning, match=r"4 of the 4 training documents.* 2 of the 5 test documents"):
        assert "too high" in leakage(fitted, docs[:4], docs[4:9])
