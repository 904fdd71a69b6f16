import pytest

import kpgen
from kpgen.studies.styles.curve import sizes, taint
from kpgen.styles.style import load_style


def test_sizes_halve_down_to_what_can_be_fitted():
    assert sizes(144) == [144, 72, 36, 18, 9]
    assert sizes(12) == [12, 6]
    assert sizes(11) == [11]


def test_documents_that_the_starting_style_knows_are_reported():
    docs = kpgen.load("sample")
    assert taint(load_style("author"), docs[:6], docs[6:9]) == ""
    fitted = kpgen.fit(docs[:6], "author", progress=False)
    with pytest.warns(UserWarning, match=r"4 of the 4 training documents.* 2 of the 5 test documents"):
        assert "too high" in taint(fitted, docs[:4], docs[4:9])
