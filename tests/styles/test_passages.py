import pytest
import torch

from kpgen.styles.encoder import loaded_encoder
from kpgen.styles.passages import MAX_PIECES, passages
from kpgen.styles.style import load_style


@pytest.fixture(scope="module")
def tokenizer():
    return loaded_encoder(load_style("reader"), torch.device("cpu")).tokenizer


@pytest.mark.parametrize("text", ["Deep roots resist drought. " * 400, "roots " * 2000, "根" * 1500])
def test_passages_fit_the_encoder_and_lose_nothing(tokenizer, text):
    parts = list(passages("Barley", text, tokenizer))
    assert max(len(part.pieces) for part in parts) <= MAX_PIECES
    assert "".join(part.text.removeprefix("Barley. ") for part in parts) == text.strip()


def test_a_phrase_is_spelt_as_inside_a_sentence_and_never_runs_out_of_the_title(tokenizer):
    (passage,) = passages("Deep Roots", "Barley has deep\nroots.", tokenizer)
    assert sorted(passage.spellings()) == ["Barley", "deep", "deep roots", "roots"]


def test_a_capital_that_only_its_place_demands_is_dropped(tokenizer):
    text = "Graph models help. New York has a new graph. WHO rules apply to those who ask."
    (passage,) = passages("Models of Traffic", text, tokenizer)
    assert {"graph models", "New York", "WHO rules", "Models of Traffic"} <= set(passage.spellings())


def test_a_title_of_few_characters_but_many_pieces_is_cut_too(tokenizer):
    parts = list(passages("한국어 논문 제목 " * 35, "Roots grow.", tokenizer))
    assert len(parts) > 1
    assert max(len(part.pieces) for part in parts) <= MAX_PIECES
