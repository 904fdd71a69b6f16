import pandas as pd

from kpgen.corpus.documents import as_documents, read_fields
from kpgen.tagging.tagged import Span, locate


def test_offsets_point_into_the_users_own_text():
    title, abstract = "CO<sub>2</sub> capture", "<p>See https://example.org/capture on CO2 captures.</p>"
    docs = as_documents(pd.DataFrame({"title": title, "abstract": abstract, "as_is": [False, True]}))
    own, benchmark = read_fields(docs)
    assert locate("CO2 capture", own) == [Span("title", 0, 22), Span("abstract", 38, 50)]
    assert abstract[38:50] == "CO2 captures"
    assert locate("example", own) == []
    assert locate("CO2", own)[0] == Span("title", 0, len("CO<sub>2</sub>"))
    assert locate("example", benchmark) == [Span("abstract", 15, 22)]
