"""Other systems' output files, alone and side by side."""

import json

import pytest

import kpgen
from kpgen.cli import main

RECORDS = "id,abstract,keywords\na,Dust and wind.,dust; erosion\nb,No gold here.,\nc,Spam filters.,spam\n"
LINES = "dust ; <peos> ; erosion\n\nspam <eos>\n"


@pytest.fixture
def score(write, capsys):
    def run(*arguments):
        status = main(["score", *map(str, arguments), "--data", str(write("docs.csv", RECORDS))])
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        "\ufeffdust<sep>erosion\r\n\r\nspam;",
        "\n".join(json.dumps({"source": "s", "predictions": p}) for p in ("dust ; erosion", "", "spam")),
        "\n".join(json.dumps({"target": "t", "prediction": p}) for p in (["dust", "erosion"], [], ["spam"])),
    ],
)
def test_a_line_for_each_document(write, score, text):
    status, out, _ = score(write("theirs.txt", text), "--json")
    assert (status, json.loads(out)["all/f1@m"]) == (0, 100)


def test_lines_are_matched_only_when_the_counts_agree(write):
    docs, lines = kpgen.load(write("docs.csv", RECORDS)), kpgen.load_predictions(write("theirs.txt", LINES))
    assert kpgen.evaluate(lines, docs).per_document("all/f1@m").tolist() == [100, 0, 100]
    with pytest.raises(ValueError, match="3 lines without ids, for 2 documents"):
        kpgen.evaluate(lines, docs.head(2))


def test_several_files_are_tested_against_the_first(write, score):
    files = write("one/out.txt", LINES), write("two/out.txt", "wind\n\nspam\n")
    status, out, _ = score(*files, "--metric", "all/r@m")
    assert status == 0 and "100.0 [100.0, 100.0]" in out and "two/out.txt is not shown to differ" in out
    found = json.loads(score(*files, "--metric", "all/r@m", "--json")[1])
    assert found[str(files[1])]["all/r@m"]["difference"] == -50


def test_predictions_for_more_documents_are_scored_only_on_request(write, score):
    file = write("all.jsonl", "\n".join(json.dumps({"id": id_, "keyphrases": ["spam"]}) for id_ in "abcz"))
    status, _, err = score(file)
    assert status == 1 and "unknown id ('z')" in err and "--subset" in err
    assert json.loads(score(file, "--subset", "--json")[1])["all/r@m"] == 50
    assert score(write("theirs.txt", LINES), "--limit", "1", "--subset")[0] == 0
