import pytest

from kpgen.styles.encoder import loaded_tokenizer
from kpgen.styles.passages import MAX_TOKENS, passages
from kpgen.styles.style import load_style


@pytest.fixture(scope="module")
def tokenizer():
    return loaded_tokenizer(load_style("reader").description.encoder)


@pytest.mark.parametrize("text", ["Deep roots resist drought. " * 400, "roots " * 2000, "根" * 1500])
def test_passages_fit_the_encoder_and_lose_nothing(tokenizer, text):
    parts = list(passages("Barley", text, tokenizer))
    assert max(len(part.tokens) for part in parts) <= MAX_TOKENS
    assert "".join(part.text.removeprefix("Barley. ") for part in parts) == text.strip()


def test_a_title_of_few_characters_but_many_tokens_is_cut_too(tokenizer):
    parts = list(passages("한국어 논문 제목 " * 35, "Roots grow.", tokenizer))
    assert len(parts) > 1
    assert max(len(part.tokens) for part in parts) <= MAX_TOKENS
