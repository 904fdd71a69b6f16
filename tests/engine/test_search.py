import numpy as np
import pytest
import torch
from transformers import TopPLogitsWarper

from kpgen.engine.search import Drafter, draw

# The first two go through the compiled loop, and the last through torch as on a GPU.
DTYPES = [torch.float32, torch.bfloat16, torch.float16]


def streams(count):
    return [np.random.default_rng(i) for i in range(count)]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("temperature", [1.0, 0.8])
def test_draws_follow_the_tempered_distribution_with_no_top_k(dtype, temperature):
    chances = torch.full((2, 700), 0.5 / 698)
    chances[1, [3, 650]] = torch.tensor([0.4, 0.1])
    logits = (chances.log() + 5).to(dtype)
    tokens, logprobs = draw(logits, [1], [0] * 8000, streams(8000), temperature)
    shares = np.bincount(tokens, minlength=700) / 8000
    expected = (logits[1].float() / temperature).softmax(0).numpy()
    assert shares[[3, 650]] == pytest.approx(expected[[3, 650]], abs=0.015)
    assert shares[256:512].sum() == pytest.approx(expected[256:512].sum(), abs=0.015)
    assert (shares > 0).sum() > 600
    assert logprobs.allclose(logits[1].float().log_softmax(0)[tokens], atol=1e-5)


@pytest.mark.parametrize("temperature", [0, 1e-4, 0.8, 50])
def test_the_loop_draws_what_torch_does(temperature):
    logits = torch.randn(5, 1000, generator=torch.Generator().manual_seed(0)).mul(4).sub(30).half()
    logits[:, :300] = -torch.inf
    looped, plain = (
        draw(own, [4, 0, 2], [0, 1, 2] * 50, streams(150), temperature) for own in (logits.float(), logits)
    )
    assert looped[0].equal(plain[0])
    assert looped[1].allclose(plain[1], atol=1e-5)


def test_a_draft_goes_on_while_its_odds_hold():
    drafter = Drafter([1, 2, 3, 4, 5, 6, 7])
    # Each token is right 3 times in 4, so the odds are 3 to 1, then 9 to 7, then 27 to 37.
    assert [drafter.draft([1, 2, 3], odds, 8) for odds in (3, 2, 1, 0.5)] == [[], [4], [4, 5], [4, 5, 6]]
    assert drafter.draft([1, 2, 3], 0, 2) == [4, 5]
    assert drafter.draft([9, 9, 3], 0.9, 8) == [4]  # one token of context gives even odds
    assert drafter.draft([9], 0, 8) == drafter.draft([], 0, 8) == []


def test_a_context_that_was_followed_by_another_token_has_to_earn_its_draft_again():
    drafter = Drafter([1, 2, 3, 4])
    drafter.learn([1, 2, 3], 8)
    assert drafter.draft([1, 2, 3], 0, 1) == []
    drafter.learn([1, 2, 3], 8)
    assert drafter.draft([1, 2, 3], 2, 1) == [8]


@pytest.mark.parametrize(("temperature", "top_p"), [(1.0, 0.45), (0.8, 0.7), (1.0, 0.95), (2.0, 1e-9)])
def test_top_p_keeps_the_tokens_that_transformers_keeps(temperature, top_p):
    logits = torch.randn(3, 700, generator=torch.Generator().manual_seed(0)) * 1.5
    tokens, logprobs = draw(logits, [2, 1], [0] + [1] * 6000, streams(6001), temperature, top_p)
    expected = TopPLogitsWarper(top_p)(None, logits / temperature)[1].softmax(0)
    assert (expected[tokens[1:]] > 0).all()
    assert np.bincount(tokens[1:], minlength=700) / 6000 == pytest.approx(expected.numpy(), abs=0.02)
    assert logprobs[1:].allclose(logits[1].log_softmax(0)[tokens[1:]], atol=1e-5)
