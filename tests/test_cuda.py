"""Tagging, fitting and fine-tuning on a GPU. Without one they use the CPU, which keeps the tests sound."""

import pandas as pd
import pytest
import torch

import kpgen
from kpgen.styles.encoder import loaded_encoder
from kpgen.styles.style import load_style

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def scores(docs, style, device):
    table = kpgen.tag(docs, style, device=device)
    return table.set_index(["id", "phrase"])["score"]


def assert_alike(style, docs):
    """A CPU's arithmetic is coarser, so a phrase near a rule's threshold may come or go."""
    found, expected = scores(docs, style.described(int8=False), DEVICE), scores(docs, style, "cpu")
    likely = expected[expected > 0.2]
    assert len(likely) > len(docs)
    assert ((found.reindex(likely.index) - likely).abs() < 0.05).mean() > 0.8


def test_tagging_gives_the_phrases_of_the_cpu():
    style = load_style("author")
    assert loaded_encoder(style, DEVICE).device.type == DEVICE
    assert_alike(style, kpgen.load("sample").head(12))


def test_a_fitted_style_is_saved_and_runs_on_the_cpu(tmp_path):
    docs = kpgen.load("sample").head(10)
    kpgen.fit(docs, "author", device=DEVICE, progress=False).save(tmp_path / "a.style")
    style = load_style(tmp_path / "a.style")
    assert style.validation.fitted > style.validation.start - 15
    assert_alike(style, docs)


@pytest.mark.parametrize("sampled_on", sorted({DEVICE, "cpu"}))
def test_a_tuned_model_gives_the_lists_that_it_learned(llama, tmp_path, sampled_on):
    gold = [["bees", "hives"], ["tides", "sand"]]
    docs = pd.DataFrame(
        {"title": ["Bees", "Tides"], "abstract": ["On hives.", "On sand."], "keyphrases": gold}
    )
    out = kpgen.finetune(
        docs, llama, tmp_path / "out", epochs=60, learning_rate=0.02, layers=1, device=DEVICE
    )
    replies = kpgen.generate(docs, out, temperature=0, max_tokens=30, device=sampled_on)
    assert replies["phrases"].tolist() == gold
