import subprocess
import sys
from dataclasses import astuple

import pandas as pd
import pytest
import spacy
from cachetools import LRUCache

import kpgen
from kpgen.extraction import part_of_speech
from kpgen.extraction.part_of_speech import BATCH_CHARACTERS, DEFAULT_PIPELINE, Text, recall, tag_batch

pytest.importorskip("en_core_web_sm")


def tokens(abstract, title=""):
    return tag_batch([Text(title, abstract)], DEFAULT_PIPELINE)[0]


def test_hyphens_join_but_ranges_slashes_and_dashes_part():
    words = tokens("non-linear 3-D 10-20 input/output nets—trees").words
    assert " ".join(words) == "non-linear 3-D 10 - 20 input / output nets — trees"


def test_the_title_is_a_sentence_even_if_it_ends_like_an_abbreviation():
    found = tokens("Blood pressure falls.", title="Effects of vitamin C")
    assert [found.spelling(*span) for span in found.sentences()] == [
        "Effects of vitamin C",
        "Blood pressure falls.",
    ]


def test_a_wrapped_line_is_a_space_but_a_blank_line_is_a_token():
    assert tokens(" neural\r\nnets\t\u00a0win\r\n\r\nResults").words == (
        "neural",
        "nets",
        "win",
        "\n",
        "Results",
    )


def test_capitals_are_tagged_like_lower_case_and_keep_their_spelling():
    text = "cathodic protection slows the corrosion in İzmir."
    loud = tokens(text.upper())
    assert loud.tags[:5] == tokens(text).tags[:5] == "ANVFN"
    assert loud.spelling(0, len(loud)) == text.upper()


def test_a_long_text_is_tagged_in_pieces_that_lose_nothing():
    sentence = "Deep roots improve drought tolerance in barley. "
    one, many = tokens(sentence), tokens(sentence * 450)
    assert len(sentence) * 450 > BATCH_CHARACTERS
    assert (many.words, many.tags) == (one.words * 450, one.tags * 450)
    assert many.sentence_starts == tuple(range(0, 450 * len(one), len(one)))


def test_what_spacy_cannot_read_is_left_out():
    assert tokens(f"ships {'!' * 50_000} sail \ud800").words == ("ships", "…", "sail", "…")


def test_a_loop_over_rankers_modes_and_stop_lists_tags_once(monkeypatch):
    tagged = []

    def counting(texts, pipeline):
        tagged.extend(texts)
        return tag_batch(texts, pipeline)

    monkeypatch.setattr(part_of_speech, "tag_batch", counting)
    texts = ["Only this test mentions purple ships.", "Only this test mentions purple seas."]
    kpgen.extract(texts, "yake")
    kpgen.extract(texts[::-1], "tfidf", min_words=2, stop_words="extended")
    assert tagged == [Text("", text) for text in texts]


def test_a_script_without_a_main_guard_gets_the_same_tags_from_two_processes(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import dataclasses, kpgen\n"
        "from kpgen.extraction.part_of_speech import tokens_of\n"
        "tokens = tokens_of(kpgen.load('sample'), 'en_core_web_sm', 2)\n"
        "print(ascii([dataclasses.astuple(one) for one in tokens]))\n"
    )
    printed = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout
    here = part_of_speech.tokens_of(kpgen.load("sample"), DEFAULT_PIPELINE, 1)
    assert printed.strip() == ascii([astuple(one) for one in here])


def test_a_book_is_refused_by_its_id():
    with pytest.raises(ValueError, match="'book' is longer than 1,000,000 characters"):
        kpgen.extract(pd.DataFrame({"id": ["book"], "abstract": ["word " * 200_001]}))


def test_a_missing_pipeline_comes_with_its_command():
    with pytest.raises(OSError, match="python -m spacy download xx_missing_sm"):
        kpgen.extract("A ship.", pipeline="xx_missing_sm")


def test_another_language_brings_its_own_tags_and_stop_words(tmp_path):
    french = spacy.blank("fr")
    french.to_disk(tmp_path / "blank")
    with pytest.raises(ValueError, match="no parts of speech"):
        kpgen.extract("Un réseau.", pipeline=str(tmp_path / "blank"))

    ruler = french.add_pipe("attribute_ruler")
    for word, tag in {"réseau": "NOUN", "neuronal": "ADJ", "quelconque": "ADJ"}.items():
        ruler.add([[{"LOWER": word}]], {"POS": tag})
    french.to_disk(tmp_path / "french")
    found = kpgen.extract(
        "Un réseau neuronal quelconque.", grammar="NOUN ADJ*", pipeline=str(tmp_path / "french")
    )
    assert found["phrase"].tolist() == ["réseau neuronal"]


def test_names_with_a_sign_are_whole_except_in_benchmarks():
    text = "Programs in C# use the TCP/IP stack, cats and/or dogs."
    docs = pd.DataFrame({"abstract": text, "as_is": [False, True]})
    own, benchmark = kpgen.extract(docs, "firstphrases").groupby("id")["phrase"].agg(list)
    assert own == ["Programs", "C#", "TCP/IP stack", "cats", "dogs"]
    assert "IP stack" in benchmark and "C#" not in benchmark


def recorder():
    asked = []

    def compute(keys):
        asked.append(keys)
        return [key.upper() for key in keys]

    return asked, compute


def test_each_key_is_computed_once():
    cache, (asked, compute) = LRUCache(10), recorder()
    assert recall(cache, ["a", "b", "a"], compute) == ["A", "B", "A"]
    assert recall(cache, ["b", "c"], compute) == ["B", "C"]
    assert asked == [["a", "b"], ["c"]]


def test_the_least_recently_used_is_forgotten():
    cache, (asked, compute) = LRUCache(2), recorder()
    for key in "abacab":
        recall(cache, [key], compute)
    assert asked == [["a"], ["b"], ["c"], ["b"]]


def test_a_loop_over_more_than_fits_pays_only_for_the_excess():
    cache, (asked, compute) = LRUCache(3), recorder()
    for _ in range(3):
        assert recall(cache, list("abcde"), compute) == list("ABCDE")
    assert [len(keys) for keys in asked] == [5, 2, 2]


def test_a_verbless_sentence_gets_its_likely_verb_but_a_fragment_and_a_benchmark_do_not():
    text = "Population Health matters. Information Systems help. Retrospective cohort study."
    docs = pd.DataFrame({"abstract": text, "as_is": [False, True]})
    own, benchmark = kpgen.extract(docs, "firstphrases").groupby("id")["phrase"].agg(list)
    assert own[1:] == ["Information Systems", "Retrospective cohort study"]
    assert benchmark[1] == "Information Systems help"
