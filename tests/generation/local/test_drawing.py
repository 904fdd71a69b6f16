import numpy as np
import pytest
import torch

from kpgen.generation.local.drawing import draw


def test_draws_follow_the_tempered_distribution_with_no_top_k():
    logprobs = (
        torch.full((1, 700), 0.5 / 698)
        .index_put_((torch.tensor(0), torch.tensor([3, 650])), torch.tensor([0.4, 0.1]))
        .log()
    )
    streams = [np.random.default_rng(i) for i in range(8000)]
    for temperature in (1.0, 0.8):
        shares = np.bincount(draw(logprobs, [0] * 8000, streams, temperature), minlength=700) / 8000
        expected = (logprobs[0] / temperature).softmax(0).numpy()
        assert shares[[3, 650]] == pytest.approx(expected[[3, 650]], abs=0.015)
        assert shares[256:512].sum() == pytest.approx(expected[256:512].sum(), abs=0.015)
        assert (shares > 0).sum() > 600
