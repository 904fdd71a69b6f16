import csv
import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kpgen
from kpgen.cli import main
from kpgen.tagging.drawing import placed
from kpgen.tagging.phrase_map import commonest

BIRDS = ["birds", "nests", "eggs", "song", "flight", "1,4-dioxane"]
STARS = ["stars", "orbits", "comets", 'the "big"\tbang', "=dust"]


def records():
    """Two topics that one record joins, in 15 × 2 + 10 × 2 + 1 records, and three records apart from them."""
    lists = [list(pair) for topic in (BIRDS, STARS) for pair in combinations(topic, 2)] * 2
    lists += [["birds", "stars"], ["tea", "cups"], ["tea", "cups"], ["once"]]
    ids = [f"r{n}" for n in range(len(lists))]
    years = [2000 if "nests" in own else 2010 for own in lists]
    return pd.DataFrame({"id": ids, "title": ids, "abstract": "Text.", "year": years, "keyphrases": lists})


@pytest.fixture(scope="module")
def found():
    return kpgen.overview(records(), records()).map()


def test_topics_become_clusters_that_lie_apart(found):
    assert list(map(set, found.clusters()["phrases"])) == [set(BIRDS), set(STARS)]
    assert found.phrases.query("cluster == 1")["x"].max() < found.phrases.query("cluster == 2")["x"].min()
    assert found.phrases.set_index("phrase").loc["nests", ["records", "year"]].tolist() == [10, 2000]
    assert "11 phrases in 2 clusters" in found.note
    assert "no record links them to these: 2 phrases" in found.note


def test_association_strength_is_observed_over_expected(found):
    links = found.links.set_index(["source", "target"])
    assert len(links) == 15 + 10 + 1
    assert links.loc["birds", "nests"].tolist() == pytest.approx([2, 2 / (54 * 11 / 54 * 10 / 54)])
    assert links.loc["birds", "stars"].tolist() == pytest.approx([1, 54 / (11 * 9)])
    main_links = found.main_links(1)
    assert {*main_links["source"], *main_links["target"]} == {*BIRDS, *STARS}
    assert main_links["records"].min() == 2  # the one chance link is not among them


def test_the_records_order_changes_nothing(found):
    shuffled = records().sample(frac=1, random_state=1)
    pd.testing.assert_frame_equal(kpgen.overview(shuffled, shuffled).map().phrases, found.phrases)


def test_the_files_follow_vosviewers_manual(found, tmp_path):
    paths = found.save(tmp_path / "map")
    items, network = (list(csv.reader(p.read_text("utf-8").splitlines(), delimiter="\t")) for p in paths)
    weights = ["weight<Occurrences>", "weight<Links>", "weight<Total link strength>"]
    assert items[0] == ["id", "label", "x", "y", "cluster", *weights, "score<Avg. pub. year>"]
    assert items[1][:2] + items[1][4:8] == ["1", "birds", "1", "11", "6", "11"]
    assert {len(row) for row in items} == {9}
    assert '\t"1,4-dioxane"\t' in paths[0].read_text("utf-8")
    ids = {label: id_ for id_, label, *_ in items[1:]}
    assert {"the 'big' bang", "'=dust"} < ids.keys()
    assert len({frozenset(row[:2]) for row in network}) == len(network) == 26
    assert {id_ for row in network for id_ in row[:2]} == set(ids.values())
    assert [ids["birds"], ids["stars"], "1"] in network


@pytest.mark.parametrize(
    ("docs", "reason"),
    [
        (records().head(29), "needs 30 records with phrases, and the collection has 29"),
        (records().assign(keyphrases=[["all", f"own {n}"] for n in range(54)]), "fewer than 10 phrases"),
        (records().assign(keyphrases=[[f"own {n}"] for n in range(54)]), "fewer than 10 phrases"),
    ],
)
def test_too_little_gives_a_message_and_no_files(docs, reason, tmp_path):
    overview = kpgen.overview(docs, docs)
    with pytest.warns(UserWarning, match=reason):
        assert overview.map().save(tmp_path / "map") == []
    assert not (tmp_path / "map").exists()
    assert reason in overview.save(tmp_path / "report.html").read_text("utf-8")


def test_a_map_takes_all_phrases_that_reach_a_number_of_records():
    assert commonest(np.array([5] * 12 + [3] * 20 + [1] * 9), 20) == 12
    assert commonest(np.array([5] * 12 + [3] * 20 + [1] * 9), 80) == 32
    assert commonest(np.array([9] + [3] * 50), 20) == 20  # or there would be one phrase


@settings(derandomize=True, max_examples=20, deadline=None)
@given(
    st.lists(st.tuples(*[st.floats(-1, 1)] * 2, st.floats(5, 90), st.floats(5, 40)), min_size=1, max_size=30)
)
def test_boxes_never_overlap_or_leave_the_frame(rows):
    boxes = placed(pd.DataFrame(rows, columns=["x", "y", "width", "height"]), 300, 200).to_numpy()
    assert len(boxes) > 0
    assert (abs(boxes[:, :2] - (150, 100)) + boxes[:, 2:] / 2 <= (150.001, 100.001)).all()
    for a, b in combinations(boxes, 2):
        assert (abs(a[:2] - b[:2]) >= (a[2:] + b[2:]) / 2).any()


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    records().drop(columns="keyphrases").to_csv("in/export.csv", index=False)
    lines = (json.dumps({"id": row.id, "phrases": row.keyphrases}) for row in records().itertuples())
    (tmp_path / "samples.jsonl").write_text("\n".join(lines))
    return lambda *options: main(
        ["tag", "in", "--samples", "samples.jsonl", "--method", "frequency", *options]
    )


def test_the_command_writes_the_map_and_never_reads_it_back_as_records(command, tmp_path, capsys):
    for _ in range(2):
        assert command("--map", "in", "--report", "report.html", "--exclude", "tea", "--top", "2") == 0
        said = capsys.readouterr()
        assert "Tagged 54 records" in said.err
        assert "11 phrases in 2 clusters" in said.err
        assert not said.out
    assert len((tmp_path / "in" / "network.txt").read_text().splitlines()) == 26
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "left out on request: tea." in page
    assert "at most 2 phrases" in page


def test_the_report_of_a_filled_export_says_whose_keywords_it_counts(command, tmp_path):
    export = records().drop(columns="keyphrases").assign(keywords=["tea"] * 4 + [""] * 50)
    export.to_csv("in/export.csv", index=False)
    assert command("--fill", "--report", "report.html") == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "came with 4 records were kept" in page
    assert "chose for the other 50" in page
    assert "not the authors" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--map", "samples.jsonl"], "is not a folder"),
        (["--map", "no/such"], "there is no folder"),
        (["--map", "in"], "is an input"),
        (["--map", "out", "--map-size", "3"], "from 10 to 1,000"),
    ],
)
def test_mistakes_are_refused_before_any_work(command, tmp_path, capsys, options, message):
    (tmp_path / "in" / "map.txt").write_text("My own notes on maps.")
    assert command(*options) == 1
    assert message in capsys.readouterr().err
    assert (tmp_path / "in" / "map.txt").read_text() == "My own notes on maps."
