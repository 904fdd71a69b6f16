import random

import pandas as pd
import pytest
import torch

import kpgen
from kpgen.styles import encoder

TOPICS = ["深度学习", "图像识别", "气候变化", "土壤污染", "量子计算", "基因编辑", "城市交通", "水稻育种"]


@pytest.fixture(scope="module")
def docs():
    return kpgen.load("sample")


@pytest.fixture(scope="module")
def chinese():
    pairs = [(first, second) for first in TOPICS for second in TOPICS if first != second]
    random.Random(0).shuffle(pairs)
    rows = [(f"本文研究了{a}的问题，并且讨论了{b}的影响。", [a, b]) for a, b in pairs[:25]]
    return pd.DataFrame(rows, columns=["abstract", "keyphrases"])


@pytest.fixture
def small_encoder(tmp_path, chinese):
    from transformers import BertConfig, BertModel, BertTokenizer

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set("".join(chinese["abstract"])))]
    BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(
        tmp_path / "bert"
    )

    def write(seed):
        torch.manual_seed(seed)
        shape = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
        BertModel(BertConfig(vocab_size=len(tokens), **shape)).save_pretrained(tmp_path / "bert")
        return tmp_path / "bert"

    return write


def test_a_fit_learns_a_new_habit_and_says_so(docs, tmp_path):
    """The habit is an indexer's. One of taking pieces of terms cannot be learned: lists hold none."""
    terms = kpgen.tag(docs, "reader").query("selected").groupby("id")["phrase"].agg(list)
    style = kpgen.fit(docs.assign(keyphrases=docs["id"].map(terms)), "author", progress=False)
    assert style.validation.fitted > style.validation.start + 10
    assert "Fitting helped" in str(style)
    style.save(tmp_path / "ours.style")
    assert kpgen.tag(docs, tmp_path / "ours.style").equals(kpgen.tag(docs, style))


def test_a_style_holds_keywords_as_text_only_if_asked(docs, tmp_path):
    some = docs.head(6).assign(keyphrases=[[*gold, "zebrafinch lore"] for gold in docs["keyphrases"][:6]])
    for keep in (False, True):
        kpgen.fit(some, "author", keep_keywords=keep, progress=False).save(tmp_path / "ours.style")
        assert (b"zebrafinch" in (tmp_path / "ours.style").read_bytes()) == keep
        offered = kpgen.tag(docs[6:7], tmp_path / "ours.style")["phrase"]
        assert ("zebrafinch lore" in set(offered)) == keep


def test_fitting_on_the_cpu_leaves_cuda_and_the_callers_random_numbers_alone(docs, monkeypatch):
    for name in ("device_count", "get_rng_state", "manual_seed_all", "_lazy_init"):
        monkeypatch.setattr(torch.cuda, name, lambda *_, name=name: pytest.fail(f"asked CUDA for {name}"))
    state = torch.get_rng_state()
    kpgen.fit(docs.head(5), "author", device="cpu", progress=False)
    assert torch.get_rng_state().equal(state)


def test_the_folds_do_not_see_their_own_gold(docs):
    draw = random.Random(0)
    noise = docs.assign(keyphrases=[draw.sample(text.split(), 3) for text in docs["abstract"]])
    validation = kpgen.fit(pd.concat([noise, noise]), "author", progress=False).validation
    assert validation.documents == len(docs)
    assert validation.fitted < 15


def test_a_fit_repeats_and_counts_what_it_left_out_or_had_seen(docs):
    some = docs.head(7).assign(keyphrases=[[], *docs["keyphrases"][1:7]])
    with pytest.warns(UserWarning, match="Left out 1 of 7"):
        first, second = (kpgen.fit(some, progress=False) for _ in range(2))
    assert first.fingerprint == second.fingerprint
    assert (first.validation.seen, kpgen.fit(some[1:], first, progress=False).validation.seen) == (0, 6)


@pytest.mark.parametrize("rows, gold", [(4, None), (6, ["lunar geology"])])
def test_too_little_to_learn_from(docs, rows, gold):
    few = docs.head(rows) if gold is None else docs.head(rows).assign(keyphrases=[gold] * rows)
    with pytest.raises(ValueError, match="at least 5 different records"):
        kpgen.fit(few, "author", progress=False)


def test_another_language_needs_another_encoder(chinese, small_encoder, tmp_path):
    with pytest.raises(ValueError, match=r"mostly in 'zh'.*multilingual"):
        kpgen.fit(chinese, "author", progress=False)
    style = kpgen.fit(chinese[:24], "author", encoder=small_encoder(0), progress=False)
    assert style.languages == ("zh",)
    assert set(kpgen.tag(chinese["abstract"][24], style, top=2)["phrase"]) == set(chinese["keyphrases"][24])

    style.save(tmp_path / "zh.style")
    small_encoder(1)
    encoder._loaded.clear()
    with pytest.raises(ValueError, match="no longer has the weights"):
        kpgen.tag(chinese, tmp_path / "zh.style")
