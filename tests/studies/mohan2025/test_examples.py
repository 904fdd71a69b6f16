import pandas as pd

from kpgen.studies.mohan2025.examples import Examples, Span, example

DOC = pd.DataFrame(
    [
        {
            "id": "a",
            "title": "Deep graph cuts",
            "abstract": "50% <b> " * 400,
            "keyphrases": ["graph cut", "vision"],
        }
    ]
)


def said(*phrases):
    return pd.DataFrame({"id": ["a"], "keyphrases": [list(phrases)]})


def test_presence_matches_and_places_in_the_text():
    column = example(DOC, {"model": said("deep graph", "Vision")}, "standard")
    assert column["Title"] == [
        Span("Deep ", shaded=True),
        Span("graph", blue=True, shaded=True),
        Span(" cuts", blue=True),
    ]
    assert column["model"] == [Span("deep graph", blue=True), Span("; "), Span("Vision", bold=True)]


def test_text_stays_text_and_five_long_documents_fit_a_page(pdflatex):
    column = example(DOC, {"<i>_": said(r"\end{table}", "50% <b>", "<script>"), "silent": said()}, "standard")
    table = Examples({f"[{n}]": column for n in range(5)}, "A & B")
    assert not any(tag in table.to_html() for tag in ("<b>", "<i>", "<script>"))
    assert "too large" not in pdflatex(table.to_latex())
