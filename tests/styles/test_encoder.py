import pytest
import torch
from transformers import AutoConfig, AutoModel, BertTokenizer

from kpgen.styles import encoder
from kpgen.styles.passages import passages

WORDS = ["deep", "roots", "resist", "drought"]
SHAPE = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}


# MPNet has attention of its own, and ModernBERT's second layer sees only a window.
@pytest.mark.parametrize("architecture", ["bert", "xlm-roberta", "distilbert", "mpnet", "modernbert"])
def test_freezing_changes_no_state(architecture, tmp_path, monkeypatch):
    monkeypatch.setattr(encoder, "has_bfloat16", lambda _: False)
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(tmp_path)
    torch.manual_seed(0)
    settings = {"pad_token_id": 0, "max_position_embeddings": 514, "initializer_range": 0.3, **SHAPE}
    AutoModel.from_config(AutoConfig.for_model(architecture, vocab_size=9, **settings)).save_pretrained(
        tmp_path
    )

    model = encoder.Encoder(encoder.pretrained(tmp_path, 2), torch.device("cpu"))
    texts = [" ".join((WORDS * 50)[:length]) for length in (3, 5, 14, 200)]  # padded, and not
    parts = [part for text in texts for part in passages("", text, model.tokenizer)]
    before = model.states(parts)
    for frozen, plain in zip(model.freeze({}).states(parts), before, strict=True):
        assert frozen.allclose(plain, atol=1e-4)
