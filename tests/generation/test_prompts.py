from dataclasses import replace

import pandas as pd
import pytest

import kpgen
from kpgen.corpus.documents import as_documents
from kpgen.generation.examples import draw_examples, worked_examples
from kpgen.generation.prompts import FORMATTING, LENGTH, ORDER, opening

POOL = pd.DataFrame(
    {
        "id": ["1", "2", "3"],
        "title": ["Bee colonies", "Sand dunes", "Unlabelled"],
        "abstract": ["Mites harm hives.", "Wind moves sand.", "Text."],
        "keyphrases": [["mites", "apiculture"], ["wind", "geology"], []],
    }
)


def turns(prompt="baseline", genre="science", examples=(), title="T", abstract="A"):
    chat = replace(opening(prompt, genre, examples, ""), title=title, abstract=abstract)
    return [turn["content"] for turn in chat.messages()]


def test_the_baseline_prompt_has_every_space_of_the_protocol():
    assert turns()[1] == (
        "Generate present and absent keyphrases from the following title and abstract of a scientific "
        f'document.\n**Title:** "T"\n\n**Abstract:** "A"\n\n **Instructions:** \n{FORMATTING} '
    )


def test_controls_are_numbered_with_formatting_last():
    assert turns("combined")[1].endswith(f"\n1. {LENGTH}\n2. {ORDER}\n3. {FORMATTING} ")


def test_news_wording_changes_the_prompt_but_not_the_document():
    system, user = turns("absent", "news", abstract="a scientific document")
    assert "news article" in system
    assert (user.count("news article"), user.count("scientific document")) == (1, 1)


def test_a_prompt_file_keeps_braces_as_text(tmp_path):
    path = tmp_path / "mine.txt"
    path.write_bytes('\ufeff{Title}\r\n{abstract} as {"a": []}\r\n'.encode())
    assert turns(path, title="{abstract}", abstract="\\1")[1] == '{abstract}\n\\1 as {"a": []}'
    path.write_text("No place for the text")
    with pytest.raises(ValueError, match=r"needs \{abstract"):
        turns(path)


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [
        ("baseline", '["mites", "apiculture"]'),
        ("present", '["mites"]'),
        ("absent", '["apiculture"]'),
        ("topics-present", '["mites"]'),
    ],
)
def test_an_example_answers_as_its_prompt_asks(prompt, answer):
    examples = worked_examples(POOL[:1], as_documents("Another text"), prompt)
    _, question, shown, _ = turns(prompt, examples=examples)
    assert "Mites harm hives." in question
    assert shown == answer


def test_examples_are_never_among_the_scored_documents_in_any_edition():
    scored = as_documents(pd.DataFrame({"id": ["other"], "title": ["bee colonies ."]}))
    for seed in range(5):
        assert draw_examples(POOL, 1, scored, seed)["id"].tolist() == ["2"]
    with pytest.raises(ValueError, match="only 1"):
        draw_examples(POOL, 2, scored)
    with pytest.raises(ValueError, match="among the documents to be scored: 1"):
        worked_examples(POOL[:2], scored, "baseline")


def test_an_example_is_recognised_when_its_title_and_abstract_are_one_text():
    scored = as_documents("Bee colonies. Mites harm hives.")
    assert {draw_examples(POOL, 1, scored, seed)["id"][0] for seed in range(5)} == {"2"}


def test_examples_with_both_kinds_of_phrase_are_preferred():
    pool = POOL.assign(keyphrases=[["mites"], ["wind", "geology"], []])
    assert {draw_examples(pool, 1, as_documents("Text"), seed)["id"][0] for seed in range(5)} == {"2"}
    assert len(draw_examples(pool, 2, as_documents("Other"))) == 2


def test_half_an_emoji_reaches_no_tokenizer():
    assert '"cut ?"' in turns(abstract="cut \ud83d")[1]


def test_the_built_in_examples_are_not_in_the_sample():
    assert len(draw_examples("builtin", 5, kpgen.load("sample"))) == 5
