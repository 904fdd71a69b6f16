import pytest

from kpgen.text.compounds import tokenise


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
def test_tokens(word, tokens):
    assert tokenise(word) == tokens.split()
