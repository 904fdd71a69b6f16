import pandas as pd

from kpgen.studies.mohan2025.phrases import Collection, prmu_table, statistics_table

DOCS = pd.DataFrame(
    [{"id": "a", "title": "Graph cuts", "abstract": "Flows.", "keyphrases": ["graph cuts", "vision"]}]
)
SAMPLES = pd.DataFrame({"id": "a", "sample": [0, 1], "phrases": [["graph", "cuts"], ["graph", "cut graphs"]]})
COLLECTION = Collection("Inspec", "inspec", DOCS, {"model": SAMPLES})


def test_table_6():
    table = statistics_table([COLLECTION], "standard").frame["This run"]
    assert table["Gold"].tolist() == [3, 2, 1, 1, 1]
    assert table["model"].tolist()[1:] == [1, 2, 3 / 2, 1 / 2]  # three present phrases in two samples
    assert list(table) == ["Gold", "model"]
    beside = statistics_table([COLLECTION], "mohan2025").frame
    assert beside.loc["Inspec", ("Published", "Gold")].tolist() == [121.82, 2.27, 2.52, 7.70, 2.15]


def test_prmu():
    assert prmu_table([COLLECTION], "standard").frame.to_numpy().tolist() == [[50, 0, 0, 50], [75, 25, 0, 0]]
