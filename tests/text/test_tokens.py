import pytest

from kpgen.text.tokens import tokenise_compounds


@pytest.mark.parametrize(
    ("word", "tokens"),
    [
        ("Non-linear", "non-linear"),
        ("3-D", "3-d"),
        ("10-20", "10 - 20"),
        ("input/output", "input / output"),
        ("(networks),", "( networks ) ,"),
        ("Moore's", "moore 's"),
        ("C++", "c++"),
        ("node.js", "node.js"),
        ("U.S.", "u.s."),
        ("5mm", "5 mm"),
        ("...", "..."),
    ],
)
def test_paper_bs_tokens(word, tokens):
    assert tokenise_compounds(word) == tokens.split()
