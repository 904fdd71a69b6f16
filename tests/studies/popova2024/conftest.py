import numpy as np
import pytest

from kpgen.studies.popova2024.measurements import Means, published_means


@pytest.fixture
def like_the_paper():
    """A published set's numbers, as if measured here with resamples of the given spread."""

    def make(name, spread=0.01, documents=100, own=False):
        paper, random = published_means()[name], np.random.default_rng(0)
        values = {key: value + np.r_[0, random.normal(0, spread, 400)] for key, value in paper.values.items()}
        return Means("mine" if own else paper.label, None if own else name, documents, values)

    return make
