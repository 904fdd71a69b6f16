import json

import pandas as pd
import pytest

from kpgen.generation.backend import Sample
from kpgen.generation.samples import COLUMNS, load_samples, samples_table, save_samples


@pytest.fixture
def load(tmp_path):
    def load(*records):
        path = tmp_path / "samples.jsonl"
        path.write_text("".join(json.dumps(record) + "\r\n\r\n" for record in records), encoding="utf-8-sig")
        return load_samples(path)

    return load


def test_lines_of_one_id_are_its_samples(load):
    samples = load(
        {"id": 7, "text": '"tide", "wave"]', "logprob": -2.5, "tokens": 5},
        {"id": 8.0, "keyphrases": []},
        {"ID": " 7", "Phrases": ["surf"]},
    )
    assert samples[["id", "sample", "phrases"]].values.tolist() == [
        ["7", 0, ["tide", "wave"]],
        ["8", 0, []],
        ["7", 1, ["surf"]],
    ]
    assert samples["logprob"][0] / samples["tokens"][0] == -0.5
    assert samples["logprob"].isna().tolist() == [False, True, True]


def test_a_stored_list_is_not_parsed_again(load):
    assert load({"id": "a", "keyphrases": ["keyphrase 1", "a, b, c"]})["phrases"][0] == [
        "keyphrase 1",
        "a, b, c",
    ]


@pytest.mark.parametrize(
    ("finish", "phrases"),
    [("stop", ["tide", "wa"]), ("length", ["tide"]), ("MAX_TOKENS", ["tide"]), ("refusal", [])],
)
def test_the_finish_decides_what_counts(load, finish, phrases):
    assert load({"id": "a", "text": "tide, wa", "finish": finish})["phrases"][0] == phrases


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"text": "tide"}, "`id`"),
        ({"id": "b", "text": None}, "`text`"),
        ({"id": "b", "keyphrases": "tide; wave"}, "list of strings"),
        ({"id": "b", "text": "tide", "logprob": [-1.0]}, "`logprob`"),
        ({"id": "b", "text": "tide", "logprob": 3.2}, "`logprob`"),
        ({"id": "b", "text": "tide", "tokens": 1.5}, "`tokens`"),
        ({"id": "b", "text": "", "finish": "error"}, "no finish called 'error'"),
        ({"id": "a", "text": "tide", "sample": 0}, "sample 0 twice"),
    ],
)
def test_a_bad_record_is_named(load, record, cause):
    with pytest.raises(ValueError, match=f"record 2 of .*{cause}"):
        load({"id": "a", "text": "tide"}, record)


def test_an_empty_file_is_an_error(load):
    with pytest.raises(ValueError, match="no samples"):
        load()


@pytest.mark.parametrize("name", ["samples.jsonl", "samples.jsonl.gz"])
def test_saved_samples_load_unchanged(tmp_path, name):
    samples = samples_table(
        [
            ("007", 0, Sample('["I/O", "海\u2028"]', -1 / 3, 7, "stop", shortened=True)),
            ("007", 3, Sample("", None, None, "empty")),
        ]
    )
    save_samples(samples, tmp_path / name)
    pd.testing.assert_frame_equal(load_samples(tmp_path / name), samples)


def test_no_rows_still_give_the_columns():
    assert samples_table([]).columns.tolist() == COLUMNS
