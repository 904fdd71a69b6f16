import kpgen
from kpgen.studies.paper_a.sentences import against_baseline


def test_a_gain_a_loss_and_a_tie_are_worded_apart():
    docs = kpgen.load("sample")
    gold = dict(zip(docs["id"], docs["keyphrases"], strict=True))
    half = {id_: phrases[::2] for id_, phrases in gold.items()}
    systems = {"half": half, "same": half, "gold": gold, "none": {id_: [] for id_ in gold}}
    comparison = kpgen.compare(systems, docs, metrics="all/f1@m")
    assert "above the baseline" in against_baseline(comparison, "gold")
    assert "below the baseline" in against_baseline(comparison, "none")
    assert "not shown to differ from the baseline (+0.0 points" in against_baseline(comparison, "same")
