import pandas as pd
import pytest
from pytest import approx

from kpgen import evaluate_semantic

VECTORS = {"cat": [2, 0], "cats": [0.8, 0.6], "lion": [3, 4], "dog": [0, 1], "stone": [-1, -1]}
DOCS = pd.DataFrame({"id": ["1", "2"], "title": "Pets", "keyphrases": [["cat", "dog"], ["dog"]]})


def encoder(phrases):
    return [VECTORS[phrase] for phrase in phrases]


def test_best_cosines_by_hand():
    report = evaluate_semantic({"1": ["lion", "stone"], "2": []}, DOCS, encoder)
    # lion has 0.6 with cat and 0.8 with dog; stone's negative cosines count as 0; the empty answer scores 0.
    p, r = (0.8 + 0) / 2, (0.6 + 0.8) / 2
    assert list(report.to_dict().values()) == approx([50 * p, 50 * r, 50 * 2 * p * r / (p + r)])
    assert "encoder:encoder|threshold:0|" in report.signature


def test_the_threshold():
    report = evaluate_semantic({"1": ["lion"], "2": []}, DOCS, encoder, threshold=0.7)
    assert report["semantic/r"] == approx(50 * (0 + 0.8) / 2)
    with pytest.raises(ValueError, match="threshold"):
        evaluate_semantic({"1": [], "2": []}, DOCS, encoder, threshold=70)


def test_equal_stems_count_as_one_for_precision_only():
    report = evaluate_semantic({"1": ["cats"]}, DOCS.head(1), encoder)
    assert (report["semantic/p"], report["semantic/r"]) == approx((100, 100 * (0.8 + 0.6) / 2))


def test_stemmed_gold_is_embedded_as_words():
    docs = pd.DataFrame([{"id": "1", "title": "Cats", "keyphrases": ["cat"], "stemmed": True}])
    assert evaluate_semantic({"1": ["dog"]}, docs, encoder)["semantic/r"] == approx(60)


def test_a_saved_encoder_keeps_its_own_pooling(tmp_path):
    import torch
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules
    from transformers import BertConfig, BertModel, BertTokenizer

    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "dog", "lion"]
    BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(
        tmp_path / "bert"
    )
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(tmp_path / "bert")
    scores = {}
    for pooling in ("cls", "mean"):
        model = SentenceTransformer(
            modules=[modules.Transformer(str(tmp_path / "bert")), modules.Pooling(8, pooling)]
        )
        model.save(str(tmp_path / pooling), create_model_card=False)
        dog, lion = model.encode(["dog", "lion"], normalize_embeddings=True)
        scores[pooling] = evaluate_semantic({"2": ["lion"]}, DOCS.tail(1), tmp_path / pooling)["semantic/f1"]
        assert scores[pooling] == approx(100 * dog @ lion, abs=1e-3)
    assert scores["cls"] != approx(scores["mean"], abs=0.1)
